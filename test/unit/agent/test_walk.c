// The unwinder, on this process's own stack and on made-up ones.
#include "../../hosts/cpu.h"
#include "os/clock.h"
#include "os/syscall.h"
#include "unit.h"
#include "unwind/cfi.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"
#include "unwind/private_library.h"
#include "unwind/walk.h"
#include "unwinder.h"
#include FOR_CPU(code.h)

#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

// clang-format off
#define CODE(text) {(const uint8_t *)(text), sizeof(text) - 1}
// clang-format on
#define KEEP __attribute__((noinline))

enum {
    LIMIT = 128
};

static frame_t frames[LIMIT];
static struct walk walk;
static struct stack_bounds bounds;
static struct trail trail;
static volatile int sink;

static void set_up(void)
{
    unwinder_set_up();
    uintptr_t top = getauxval(AT_RANDOM);
    bounds = (struct stack_bounds){{top - (4 << 20), top}, top, &trail};
}

static enum walk_status walk_from(struct registers at, enum walk_origin origin, uint32_t limit)
{
    walk_init(&walk, &bounds, frames, limit);
    walk_start(&walk, at, origin, NULL);
    return walk_until(&walk, WALK_TO_END);
}

static KEEP enum walk_status walk_caller(uint32_t limit)
{
    enum walk_status status = walk_from(ARCH_CALLER_REGISTERS(), FROM_CALL, limit);
    sink++;
    return status;
}

// The two differ in where this function is, and a sanitizer adds a frame of its own to one.
static KEEP void compare_with_backtrace(void)
{
    void *expected[LIMIT];
    uint32_t count = (uint32_t)backtrace(expected, LIMIT);
    for (int warm = 0; warm < 2; warm++) {
        ck_assert_int_eq(walk_caller(LIMIT), WALK_COMPLETE);
        ck_assert(walk.count == count || walk.count + 1 == count);
        for (uint32_t i = 1; i < walk.count; i++)
            ck_assert_ptr_eq((void *)frame_address(frames[walk.count - i]), expected[count - i]);
    }
    sink++;
}

static KEEP void descend(int depth, void (*bottom)(void))
{
    if (depth)
        descend(depth - 1, bottom);
    else
        bottom();
    sink++;
}

static KEEP void through_realigned_frame(void)
{
    _Alignas(128) volatile char aligned[8];
    volatile char *sized = __builtin_alloca((size_t)sink % 8 + 8);
    aligned[0] = sized[0] = 1;
    compare_with_backtrace();
    sink += aligned[0];
}

static void on_signal(int signo)
{
    (void)signo;
    through_realigned_frame();
}

static KEEP void through_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    ck_assert_int_eq(raise(SIGUSR1), 0);
}

static KEEP void through_alternate_stack(void)
{
    static char memory[256 * 1024];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, &before);
    through_signal();
    sigaltstack(&before, NULL);
}

TEST_LOOP(agrees_with_backtrace, 4)
{
    static void (*const bottoms[])(void) = {compare_with_backtrace, through_realigned_frame,
                                            through_signal, through_alternate_stack};
    set_up();
    descend(20, bottoms[_i]);
}

static void wander(int depth);

static KEEP void through_large_frame(int depth)
{
    volatile char large[700];
    large[0] = 1;
    wander(depth);
    sink += large[0];
}

static KEEP void through_frame_pointer(int depth)
{
    volatile char *sized = __builtin_alloca((size_t)depth % 3 * 16 + 8);
    sized[0] = 1;
    wander(depth);
    sink += sized[0];
}

// So many values outlive the call that one of them takes the frame pointer's register.
static KEEP void through_saved_registers(int depth)
{
    int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
    wander(depth);
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;
}

static uint64_t wandering;

// Branches now and then, so that each stack shares some of its frames with the one before.
static KEEP void wander(int depth)
{
    static void (*const ways[])(int) = {wander, through_large_frame, through_frame_pointer,
                                        through_saved_registers};
    if (depth == 0)
        compare_with_backtrace();
    for (int left = depth ? 1 + (depth % 4 == 0) : 0; left; left--)
        ways[random_next(&wandering) % 4](depth - 1);
    sink++;
}

TEST_LOOP(changing_stacks_agree_with_backtrace, 4)
{
    set_up();
    wandering = (uint64_t)_i;
    wander(36);
    ck_assert_uint_eq(trail.used, TRAIL_LENGTH);
}

TEST(a_walk_that_interrupts_another_leaves_the_trail_alone)
{
    set_up();
    descend(20, compare_with_backtrace);
    ck_assert(trail_take(&trail));
    uint16_t next = trail.next;
    wander(12);
    ck_assert_uint_eq(trail.next, next);
    ck_assert(!trail_take(&trail));
}

TEST(a_stack_that_just_fits_is_not_truncated)
{
    set_up();
    walk_caller(LIMIT);
    uint32_t depth = walk.count;
    ck_assert_int_eq(walk_caller(depth), WALK_COMPLETE);
    ck_assert_int_eq(walk_caller(depth - 1), WALK_TRUNCATED);
    ck_assert_uint_eq(walk.count, depth - 1);
    ck_assert_int_eq(walk_caller(0), WALK_TRUNCATED);
}

// Code outside every module, which can be read but has no unwind information.
static uintptr_t foreign_code(struct bytes code)
{
    char *page = sys_map(page_size);
    memcpy(page + 64, code.data, code.size);
    return (uintptr_t)page + 64;
}

static KEEP void walk_under_foreign_leaf(struct bytes code, bool has_record)
{
    struct registers caller = ARCH_CALLER_REGISTERS();
    uintptr_t record = arch_return_place(&caller) - sizeof(uintptr_t), pc = foreign_code(code);
    struct registers leaf = {.pc = pc, .sp = record - 32, .fp = record};
    if (!has_record) {
        ucontext_t context = {0};
        arch_context_enter(&context, pc, caller);
        leaf = arch_context_registers(&context);
    }
    ck_assert_int_eq(walk_from(leaf, FROM_REGISTERS, LIMIT), WALK_COMPLETE);
    ck_assert_uint_eq(frames[0], frame_make(FRAME_EXACT, 0, leaf.pc));
    ck_assert_uint_eq(frame_address(frames[1]), caller.pc);
    ck_assert(walk.leaf_is_known != has_record);
}

TEST(code_without_unwind_information_is_left_by_its_frame_pointer)
{
    set_up();
    walk_under_foreign_leaf((struct bytes)CODE(NOP NOP), true);
    sink++;
}

TEST_LOOP(stubs_prologues_and_returns_keep_their_caller, 4)
{
    static const struct bytes code[] = {CODE(STUB), CODE(PADDED_STUB), CODE(PROLOGUE),
                                        CODE(RETURN)};
    set_up();
    walk_under_foreign_leaf(code[_i], false);
    sink++;
}

TEST_LOOP(data_is_never_taken_for_a_frame, 3)
{
    const uintptr_t words[] = {(uintptr_t)&sink, (uintptr_t)descend, 0x7e0000001234};
    uintptr_t record[2] = {0, words[_i]};
    set_up();
    struct registers at = {.pc = foreign_code((struct bytes)CODE(NOP)),
                           .sp = (uintptr_t)record,
                           .fp = (uintptr_t)record};
    ck_assert_int_eq(walk_from(at, FROM_REGISTERS, LIMIT), WALK_BROKEN);
    ck_assert_uint_eq(walk.count, 1);
}

// Stacks of real return addresses, pointers into themselves and into a hole, and noise.
TEST_LOOP(random_stacks_end_without_a_fault, 8)
{
    enum {
        WORDS = ARCH_MIN_PAGE_SIZE / sizeof(uintptr_t)
    };
    frame_t real[LIMIT];
    uint64_t state = (uint64_t)_i;
    set_up();
    walk_caller(LIMIT);
    uint32_t real_count = walk.count;
    memcpy(real, frames, sizeof real);
    char *pages = sys_map(2 * page_size);
    uintptr_t *stack = (uintptr_t *)(pages + page_size) - WORDS;
    sys(mprotect, stack + WORDS, page_size, PROT_NONE);
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < WORDS; i++) {
            uint64_t noise = random_next(&state);
            const uintptr_t kinds[] = {frame_address(real[noise % real_count]),
                                       (uintptr_t)stack + noise % (2UL * ARCH_MIN_PAGE_SIZE),
                                       (uintptr_t)(stack + noise % WORDS), noise};
            stack[i] = kinds[noise >> 62];
        }
        struct registers at = {.pc = frame_address(real[stack[0] % real_count]) + stack[1] % 64,
                               .sp = (uintptr_t)(stack + stack[2] % WORDS),
                               .fp = stack[3]};
        ck_assert_int_ne(walk_from(at, round % 2 ? FROM_REGISTERS : FROM_SLEEPER, LIMIT),
                         WALK_PAUSED);
        ck_assert_uint_ge(walk.count, 1);
    }
}

TEST(interrupted_and_return_addresses_have_rules_of_their_own)
{
    set_up();
    rule_t at_entry = lookup_rule((uintptr_t)descend, true, false);
    ck_assert_int_eq(rule_kind(at_entry), RULE_STEP);
    ck_assert(!rule_step(at_entry).from_fp);
    ck_assert_uint_eq(rule_step(at_entry).offset, arch_entry_rule().offset);
    ck_assert_int_eq(rule_kind(lookup_rule((uintptr_t)descend, false, false)), RULE_INVALID);
    ck_assert_uint_eq(lookup_function((uintptr_t)descend + 1).start, (uintptr_t)descend);
}

TEST(torn_cache_entry_matches_neither_address)
{
    rule_t first = rule_make(RULE_SIGNAL, 16), second = rule_make(RULE_SIGNAL, 24), found;
    struct rule_entry torn = {rule_check(0x1000, first), second};
    ck_assert(!rule_entry_read(&torn, 0x1000, &found));
    ck_assert(!rule_entry_read(&torn, 0x1000 ^ first ^ second, &found));
}

TEST(what_is_no_library_is_refused)
{
    struct private_library library;
    FILE *file = fopen("text", "w");
    ck_assert_int_gt(fprintf(file, "%4096s", "not ELF"), 0);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_int_eq(private_library_open("text", &library), -ENOEXEC);
    ck_assert_int_eq(private_library_open("missing", &library), -ENOENT);
}

// Checks the samples on demand against backtrace(). The argument names the check to run.
#include "api.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    ROOM = 1024
};

void library_call(work_fn *work, long rounds);

static void *const UNTOUCHED = (void *)0x5a5a;
static void (*at_bottom)(void);

FRAME static void descend(long depth)
{
    depth ? descend(depth - 1) : at_bottom();
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

// Two calls cannot share a return address, so a stack's first frame only lies near the other's.
static void check_frames(void *const *frames, void *const *expected, size_t count)
{
    MUST(count == 0 || labs((char *)frames[0] - (char *)expected[0]) < 2048);
    for (size_t i = 1; i < count; i++)
        CHECK(frames[i] == expected[i], "frame %zu is %p, not %p", i, frames[i], expected[i]);
}

FRAME static void compare_sample(void)
{
    void *expected[ROOM];
    struct sampler_sample sample;
    size_t depth = backtrace(expected, ROOM);
    uint64_t before = now();
    MUST(sampler_get_sample(&sample) == 1);
    MUST(before <= sample.timestamp && sample.timestamp <= now());
    CHECK(sample.frames_count == least(depth, SAMPLER_MAX_FRAMES), "%u frames, not %zu",
          sample.frames_count, depth);
    MUST(sample.truncated_trace == (depth > SAMPLER_MAX_FRAMES) && !sample.broken_trace);
    MUST(sample.pc == sample.stack[0] && sample.state == SAMPLER_STATE_RUNNING);
    MUST(!sample.has_external_callback && sample.reserved[0] == 0 && sample.reserved_word == 0);
    check_frames(sample.stack, expected, sample.frames_count);
}

FRAME static void compare_collected(void)
{
    static struct sampler_frame frames[ROOM];
    void *expected[ROOM];
    size_t depth = backtrace(expected, ROOM), amounts[] = {0, 1, depth - 1, depth, depth + 1, -1};
    for (int s = 0; s < COUNT(amounts); s++) {
        size_t skip = amounts[s], rest = depth - least(skip, depth);
        MUST(sampler_count_frames(skip, NULL) == rest);
        for (int l = 0; l < COUNT(amounts); l++) {
            size_t count = least(amounts[l], rest);
            frames[2].module_base = frames[3 + count].module_base = UNTOUCHED;
            MUST(sampler_collect_frames(frames, 3, amounts[l], skip) == count);
            MUST(frames[2].module_base == UNTOUCHED && frames[3 + count].module_base == UNTOUCHED);
            for (size_t i = skip == 0; i < count; i++) {
                Dl_info module;
                struct sampler_frame frame = frames[3 + i];
                MUST((char *)frame.module_base + frame.offset == expected[skip + i]);
                MUST(i > 40 || (dladdr(expected[skip + i], &module) &&
                                module.dli_fbase == frame.module_base));
            }
        }
    }
}

// `expected` begins at the interrupted frame.
static void compare_context(const void *context, void *const *expected, size_t depth)
{
    size_t limits[] = {0, 1, depth - 1, depth, depth + 1};
    for (int i = 0; i < COUNT(limits); i++) {
        void *frames[ROOM];
        struct sampler_sample_info info = {0};
        size_t count = least(limits[i], depth);
        frames[count] = UNTOUCHED;
        MUST(sampler_get_stack_sample(context, SAMPLER_SKIP_ENTRY_FRAME, frames, limits[i],
                                      &info) == count);
        MUST(frames[count] == UNTOUCHED && info.frames_count == count);
        MUST(info.truncated_trace == (count < depth) && !info.broken_trace);
        MUST(info.pc == (void *)CONTEXT_PC(context));
        MUST(count == 0 || frames[0] == info.pc);
        check_frames(frames, expected, count);
    }
}

FRAME static void compare_saved_context(void)
{
    void *expected[ROOM];
    ucontext_t context;
    size_t depth = backtrace(expected, ROOM);
    getcontext(&context);
    compare_context(&context, expected, depth);
}

static void compare_all(void)
{
    compare_sample();
    compare_collected();
    compare_saved_context();
}

static void check_depths(void)
{
    void *frames[ROOM];
    int edge = SAMPLER_MAX_FRAMES - backtrace(frames, ROOM);
    at_bottom = compare_all;
    for (int depth = 0; depth < 40; depth++)
        descend(depth);
    for (int depth = edge - 6; depth < edge + 2; depth++)
        descend(depth);
    descend(700);
}

static int compare_in_sort(const void *a, const void *b)
{
    compare_all();
    return memcmp(a, b, 1);
}

static void check_libraries(void)
{
    char letters[] = "sampler";
    qsort(letters, sizeof letters, 1, compare_in_sort);
}

static void *run_thread(void *unused)
{
    check_depths();
    return unused;
}

static void check_threads(void)
{
    join_thread(start_thread(run_thread, NULL));
}

static volatile sig_atomic_t signals_seen;

static void on_signal(int signo, siginfo_t *info, void *context)
{
    void *frames[ROOM], *pc = (void *)CONTEXT_PC(context);
    size_t depth = backtrace(frames, ROOM), first = 0;
    while (first < depth && frames[first] != pc)
        first++;
    MUST(first < depth);
    compare_context(context, frames + first, depth - first);
    compare_sample();
    signals_seen++;
}

static void await_signals(void)
{
    for (signals_seen = 0; signals_seen < 5;)
        spin(ROUNDS);
}

static void check_handlers(void)
{
    struct itimerval often = {{0, 1000}, {0, 1000}}, never = {0};
    compare_sample(); // backtrace() loads a library the first time
    install_altstack(256 * 1024);
    at_bottom = await_signals;
    for (int on_own_stack = 0; on_own_stack < 2; on_own_stack++) {
        set_info_handler(SIGPROF, on_signal, on_own_stack ? SA_ONSTACK : 0);
        MUST(setitimer(ITIMER_PROF, &often, NULL) == 0);
        descend(10);
        MUST(setitimer(ITIMER_PROF, &never, NULL) == 0);
    }
}

static void check_paused(void)
{
    struct sampler_sample sample;
    sampler_pause();
    MUST(sampler_get_sample(&sample) && !sample.update_stats);
    check_depths();
    sampler_resume();
    MUST(sampler_get_sample(&sample) && sample.update_stats);
}

FRAME static void count_to_functions(void)
{
    size_t depth = sampler_count_frames(0, NULL);
    MUST(sampler_count_frames(0, SAMPLER_FUNCTION(count_to_functions)) == 0);
    MUST(sampler_count_frames(0, SAMPLER_FUNCTION(descend)) == 1);
    MUST(sampler_count_frames(2, SAMPLER_FUNCTION(descend)) == 0);
    MUST(sampler_count_frames(0, SAMPLER_FUNCTION(library_call)) == 42);
    MUST(sampler_count_frames(2, SAMPLER_FUNCTION(library_call)) == 40);
    MUST(sampler_count_frames(0, SAMPLER_FUNCTION(spin)) == depth);
    MUST(sampler_count_frames(0, UNTOUCHED) == depth);
}

static void check_stop_function(void)
{
    at_bottom = count_to_functions;
    library_call(descend, 40);
}

static void check_tags(void)
{
    const char *library_set_tag(const char *name);
    struct sampler_sample sample;
    char name[] = "first";
    MUST(sampler_get_sample(&sample) && !sample.user_tag && !sample.vm_tag);
    MUST(!sampler_set_tag(name) && !sampler_set_vm_tag("GC"));
    strcpy(name, "next");
    const char *before = library_set_tag(name);
    MUST(strcmp(before, "first") == 0 && sampler_get_sample(&sample));
    MUST(strcmp(sample.user_tag, "next") == 0 && strcmp(sample.vm_tag, "GC") == 0);
    MUST(sampler_set_tag(before) == sample.user_tag && sampler_set_tag("") == before);
    MUST(!sampler_set_tag(NULL) && sampler_set_vm_tag(NULL) == sample.vm_tag);
}

// Calls its argument, with no unwind information and no frame pointer.
void opaque_call(void (*function)(void));
OPAQUE(opaque_call, CALL_ARGUMENT_CODE);
void tail_call(void (*function)(void));
ASSEMBLY(tail_call, ".cfi_startproc\n" JUMP_TO_ARGUMENT_CODE ".cfi_endproc");

FRAME static void plain_call(void (*function)(void))
{
    function();
}

static struct sampler_sample inside;
static void *with_entry[ROOM], *without_entry[ROOM];
static size_t with_count, without_count;

FRAME static void look_inside(void)
{
    struct sampler_sample_info info = {0};
    ucontext_t context;
    getcontext(&context);
    sampler_get_sample(&inside);
    without_count =
        sampler_get_stack_sample(&context, SAMPLER_SKIP_ENTRY_FRAME, without_entry, ROOM, NULL);
    with_count =
        sampler_get_stack_sample(&context, SAMPLER_INCLUDE_ENTRY_FRAME, with_entry, ROOM, NULL);
    MUST(sampler_get_stack_sample(&context, SAMPLER_INCLUDE_ENTRY_FRAME, with_entry, with_count,
                                  &info) == with_count);
    MUST(!info.truncated_trace && info.external_callback_entry == inside.external_callback_entry);
}

FRAME static void call_out(void (*callback)(void (*)(void)), size_t own_frames, size_t entries)
{
    void *expected[ROOM];
    size_t depth = backtrace(expected, ROOM);
    sampler_external_enter(SAMPLER_FUNCTION(callback));
    callback(look_inside);
    sampler_external_leave();
    MUST(inside.has_external_callback && inside.state == SAMPLER_STATE_EXTERNAL);
    MUST(inside.external_callback_entry == SAMPLER_FUNCTION(callback) && !inside.broken_trace);
    MUST(without_count == 1 + own_frames + depth && inside.frames_count == without_count);
    MUST(with_count == without_count + entries);
    MUST((with_entry[1 + own_frames] == SAMPLER_FUNCTION(callback)) == entries);
    check_frames(with_entry + with_count - depth, expected, depth);
    check_frames(without_entry + without_count - depth, expected, depth);
}

static void check_entries(void)
{
    call_out(plain_call, 1, 0);
    call_out(tail_call, 0, 1);
    call_out(opaque_call, 1, 1);
    opaque_call(look_inside);
    MUST(!inside.has_external_callback && inside.broken_trace && inside.frames_count == 2);
}

static void on_trap(int signo, siginfo_t *info, void *context)
{
    pass_breakpoint(context);
    struct sampler_sample_info sample;
    void *frames[2];
    MUST(sampler_get_stack_sample(context, SAMPLER_SKIP_ENTRY_FRAME, frames, 2, &sample) == 2);
    MUST(signo == SIGTRAP ? (sample.tos == frames[1]) == CALL_PUSHES
                          : sample.state == SAMPLER_STATE_SYSTEM_CALL);
    signals_seen++;
}

void trap(void);
ASSEMBLY(trap, ".cfi_startproc\n" BREAKPOINT_CODE "ret\n.cfi_endproc");

static void check_registers(void)
{
    signals_seen = 0;
    set_info_handler(SIGTRAP, on_trap, 0);
    set_info_handler(SIGUSR1, on_trap, 0);
    trap();
    raise(SIGUSR1);
    MUST(signals_seen == 2);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {
        {"depths", check_depths},       {"libraries", check_libraries},
        {"threads", check_threads},     {"handlers", check_handlers},
        {"paused", check_paused},       {"stop_function", check_stop_function},
        {"tags", check_tags},           {"entries", check_entries},
        {"registers", check_registers},
    };
    for (int i = 0; i < COUNT(checks); i++) {
        if (strcmp(checks[i].name, argv[1]) == 0) {
            checks[i].run();
            puts(checks[i].name);
        }
    }
    return 0;
}

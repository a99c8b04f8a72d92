#include "unwind/analysis/recipe.h"

#include "os/clock.h"
#include "os/syscall.h"

enum {
    // A rule has the recipe's id, the failures and the landmark's distance, from low to high.
    ID_BITS = 12,
    FAILURE_BITS = 4,
    DISTANCE_BITS = ARCH_RULE_BITS - ID_BITS - FAILURE_BITS,
    RECIPE_COUNT = 1 << ID_BITS,
    MAX_PROBES = 64,
    // Code that switches between fibers takes the other's stack pointer from a register too.
    MAX_FIBER_FRAME = 4096,
};

enum entry_state {
    ENTRY_FREE,
    ENTRY_BEING_WRITTEN,
    ENTRY_COMPLETE, // for good
};

struct entry {
    _Atomic enum entry_state state;
    struct recipe recipe;
};

// Mapped when the first recipe is found, which in most programs is never.
static struct entry *_Atomic entries;

bool term_evaluate(struct term term, const struct register_file *registers,
                   struct stack_reader *stack, struct range *reads, uintptr_t *ret)
{
    if (term.base >= ANY_VALUE || !(registers->known >> term.base & 1))
        return false;
    *ret = registers->values[term.base] + (uintptr_t)(intptr_t)term.offsets[0];
    for (unsigned i = 1; i <= term.loads; i++) {
        *reads = (struct range){min_u64(reads->start, *ret), max_u64(reads->end, *ret)};
        if (!stack_read(stack, *ret, ret))
            return false;
        *ret += (uintptr_t)(intptr_t)term.offsets[i];
    }
    return true;
}

static bool is_on_same_stack(const struct stack_reader *stack, struct term term, uintptr_t sp,
                             uintptr_t cfa)
{
    bool is_home = range_holds(stack->home, sp, 0);
    bool is_usual = term.base == ARCH_REGISTER_SP || term.base == ARCH_REGISTER_FP;
    return is_home == range_holds(stack->home, cfa, 0) &&
           cfa - sp <= (is_home || is_usual ? MAX_FRAME_SIZE : MAX_FIBER_FRAME);
}

bool recipe_apply(const struct recipe *recipe, struct stack_reader *stack,
                  struct register_file *registers)
{
    struct register_file caller = {.known = 0};
    uintptr_t sp = registers->values[ARCH_REGISTER_SP], cfa, value;
    struct term frame = recipe->registers[ARCH_REGISTER_SP];
    struct range reads = {sp, sp};
    if (!term_evaluate(frame, registers, stack, &reads, &cfa) || cfa <= sp ||
        !is_on_same_stack(stack, frame, sp, cfa) || reads.start < sp - ARCH_RED_ZONE ||
        reads.end >= cfa)
        return false;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        if (term_evaluate(recipe->registers[number], registers, stack, &reads, &value))
            register_file_put(&caller, number, value);
    if (!(caller.known >> ARCH_REGISTER_PC & 1))
        return false;
    caller.values[ARCH_REGISTER_PC] = arch_return_address(caller.values[ARCH_REGISTER_PC]);
    *registers = caller;
    return true;
}

struct finding finding_of(rule_t rule, uintptr_t pc)
{
    int64_t distance = (int64_t)(rule << (64 - ARCH_RULE_BITS)) >> (64 - DISTANCE_BITS);
    return (struct finding){rule % RECIPE_COUNT, (rule >> ID_BITS) % (1 << FAILURE_BITS),
                            pc + (uintptr_t)distance};
}

rule_t rule_with_finding(rule_t rule, uintptr_t pc, struct finding finding)
{
    const uint64_t limit = 1ULL << DISTANCE_BITS;
    uint64_t distance = finding.landmark - pc;
    distance = distance + limit / 2 < limit ? distance % limit : 0;
    return rule >> ARCH_RULE_BITS << ARCH_RULE_BITS | distance << (ID_BITS + FAILURE_BITS) |
           min_u64(finding.failures, (1 << FAILURE_BITS) - 1) << ID_BITS | finding.recipe;
}

static struct entry *table(void)
{
    struct entry *known = atomic_load(&entries), *fresh;
    if (known || !(fresh = sys_map(RECIPE_COUNT * sizeof *fresh)))
        return known;
    if (atomic_compare_exchange_strong(&entries, &known, fresh))
        return fresh;
    sys(munmap, fresh, RECIPE_COUNT * sizeof *fresh);
    return known;
}

static uint64_t hash_of(const struct recipe *recipe)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < sizeof *recipe; at += sizeof(uintptr_t))
        hash = (hash ^ hash >> 32 ^ load_word((uintptr_t)recipe + at)) * 0x9e3779b97f4a7c15ULL;
    return hash >> 32;
}

unsigned recipes_add(const struct recipe *recipe)
{
    struct entry *all = table();
    uint64_t hash = hash_of(recipe);
    for (unsigned probe = 0; all && probe < MAX_PROBES; probe++) {
        unsigned id = (hash + probe) % RECIPE_COUNT;
        enum entry_state state = ENTRY_FREE;
        if (id <= RECIPE_OF_RECORD)
            continue;
        if (atomic_compare_exchange_strong(&all[id].state, &state, ENTRY_BEING_WRITTEN)) {
            all[id].recipe = *recipe;
            atomic_store(&all[id].state, ENTRY_COMPLETE);
            return id;
        }
        if (state == ENTRY_COMPLETE && memcmp(&all[id].recipe, recipe, sizeof *recipe) == 0)
            return id;
    }
    return NO_RECIPE;
}

const struct recipe *recipes_get(unsigned id)
{
    struct entry *all = atomic_load(&entries);
    return all && atomic_load(&all[id].state) == ENTRY_COMPLETE ? &all[id].recipe : NULL;
}

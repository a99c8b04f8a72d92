#include "unwind/lookup.h"

#include "arch/effects.h"
#include "os/clock.h"
#include "os/page.h"
#include "os/shelter.h"
#include "unwind/analysis/lagging_rows.h"
#include "unwind/cfi.h"
#include "unwind/modules.h"
#include "unwind/plain_rows.h"

struct miss {
    uintptr_t pc;
    bool exact, is_running;
    unsigned module_id;
    rule_t rule;
};

static uintptr_t coroutine_root;

void lookup_set_coroutine_root(uintptr_t address)
{
    coroutine_root = address;
}

static bool follows_call(uintptr_t address, __typeof__(peek) *read, uintptr_t *target)
{
    uint8_t code[ARCH_CALL_SIZE];
    return read(address - sizeof code, code, sizeof code) &&
           arch_follows_call(code, address, target);
}

bool lookup_call(uintptr_t address, uintptr_t *target)
{
    return follows_call(address, peek, target);
}

// What lies beyond the ends of the mapping is left as it is.
static void peek_around(uintptr_t pc, uint8_t *code, size_t size)
{
    uintptr_t start = pc - size / 2;
    size_t first = min_u64(min_page_ceiling(start + 1) - start, size);
    peek(start, code, first);
    if (first < size)
        peek(start + first, code + first, size - first);
}

// Debuggers know the code that a handler returns to by its bytes, so it often has no table.
static bool is_signal_return(uintptr_t pc)
{
    uint8_t code[2 * ARCH_STUB_SIZE] = {0};
    peek_around(pc, code, sizeof code);
    return arch_is_signal_return(code + ARCH_STUB_SIZE);
}

// For an interrupted address without a table. Code that leaves its return address in a register
// gets none from the linker or the kernel.
static __attribute__((noinline)) rule_t recognize(uintptr_t pc, rule_t none)
{
    uint8_t code[2 * ARCH_STUB_SIZE] = {0};
    struct arch_rule step;
    const uint8_t *middle = code + ARCH_STUB_SIZE;
    peek_around(pc, code, sizeof code);
    if (arch_is_signal_return(middle) || arch_is_signal_return(middle - ARCH_SIGNAL_RETURN_CALL))
        return rule_make(RULE_SIGNAL, ARCH_SIGNAL_CONTEXT_OFFSET);
    return arch_stub_rule(code, &step) ? arch_rule_pack(step) : none;
}

// For an interrupted address, in a module that stays loaded. A row that follows a landing pad holds
// for that too, which matters where more than a call has come before, as in lazy binding.
static __attribute__((noinline)) rule_t catch_up(struct module *module, uintptr_t pc, rule_t rule)
{
    uint8_t code[ARCH_MAX_INSTRUCTION_SIZE];
    struct effects effects;
    uintptr_t function = plain_rows_without_epilogue(module, pc);
    if (function)
        return lagging_rows_correct(function, pc, rule);
    if (rule != arch_rule_pack(arch_entry_rule()) || !peek_lasting(pc, code, sizeof code) ||
        !arch_effects((struct bytes){code, sizeof code}, pc, &effects) ||
        effects.flow != FLOW_NEXT || effects.count || effects.overwritten ||
        plain_rows_find(module, pc + effects.size, &(rule_t){0}))
        return rule;
    rule_t next = cfi_derive_rule(module, pc + effects.size, true);
    return rule_kind(next) == RULE_STEP ? next : rule;
}

static rule_t derive(struct module *module, const struct miss *miss)
{
    uintptr_t address = miss->pc - !miss->exact, target;
    if (miss->pc == coroutine_root)
        return rule_make(RULE_ROOT, 1);
    if (!miss->exact && !range_holds(module->layout.code, address, 1))
        return rule_make(RULE_INVALID, 0);
    bool is_pinned = module->is_permanent || miss->is_running;
    rule_t rule;
    if (!is_pinned || !plain_rows_find(module, address, &rule))
        rule = cfi_derive_rule(module, address, is_pinned);
    if (ARCH_TABLES_MAY_LAG && miss->exact && is_pinned && rule_kind(rule) == RULE_STEP)
        return catch_up(module, address, rule);
    if (ARCH_HAS_LINK_REGISTER && miss->exact && rule_kind(rule) == RULE_NO_CFI)
        return recognize(miss->pc, rule);
    // Wrong unwind information and stray frame pointers lead to words that merely point at code.
    bool is_plausible = miss->exact || rule_kind(rule) == RULE_SIGNAL ||
                        rule_kind(rule) == RULE_ROOT || module->layout.is_go ||
                        follows_call(miss->pc, is_pinned ? peek_lasting : peek, &target);
    if (is_plausible)
        return rule;
    return is_signal_return(miss->pc) ? rule_make(RULE_SIGNAL, ARCH_SIGNAL_CONTEXT_OFFSET)
                                      : rule_make(RULE_INVALID, 0);
}

static bool is_plain(rule_t rule)
{
    struct arch_rule step = rule_step(rule);
    return rule_kind(rule) == RULE_STEP && !step.from_fp && arch_saves_return(step.saves) &&
           step.offset >= sizeof(uintptr_t) && step.offset >= arch_saves_reach(step.saves);
}

static void fill(void *argument)
{
    struct miss *miss = argument;
    struct module *module = modules_get(miss->module_id);
    miss->rule = derive(module, miss) | frame_make(FRAME_RETURN, miss->module_id, 0) |
                 (module->is_permanent ? 0 : RULE_UNLOADABLE);
    if (module->is_permanent && is_plain(miss->rule))
        miss->rule |= RULE_PLAIN;
    rule_cache_store(miss->pc, miss->exact, miss->rule);
}

rule_t lookup_rule(uintptr_t pc, bool exact, bool is_running)
{
    struct miss miss = {.pc = pc, .exact = exact, .is_running = is_running};
    if (pc < ARCH_MIN_PAGE_SIZE || pc > FRAME_ADDRESS_MASK)
        return rule_make(exact ? RULE_NO_CFI : RULE_INVALID, 0);
    bool is_cached = rule_cache_find(pc, exact, &miss.rule);
    if (is_cached && !(miss.rule & RULE_UNLOADABLE))
        return miss.rule;
    miss.module_id = modules_find(pc - !exact);
    if (is_cached && frame_module(miss.rule) == miss.module_id)
        return miss.rule;
    // A module may yet be loaded where generated code is now.
    if (!miss.module_id)
        return rule_make(RULE_NO_CFI, 0) | RULE_UNLOADABLE;
    shelter_run(fill, &miss);
    return miss.rule;
}

// `argument` comes in with the address as its start.
static void find_function(void *argument)
{
    struct range *range = argument;
    unsigned module = modules_find(range->start);
    *range = module ? cfi_function(modules_get(module), range->start) : (struct range){0};
}

struct range lookup_function(uintptr_t address)
{
    struct range range = {address, address};
    shelter_run(find_function, &range);
    return range;
}

// A function's locals may hold frame records left by calls that have returned, so a candidate must
// show that it is the real one.
#include "unwind/sleeping.h"

#include "os/clock.h"
#include "os/shelter.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"
#include "unwind/recover.h"

enum {
    WORD = sizeof(uintptr_t),
    MAX_SCANNED_BYTES = 32 * 1024,
    // Between the locals that a prologue reserves and its record lie at most the saved registers.
    SAVED_REGISTERS_BYTES = __builtin_popcountll(ARCH_CALLEE_SAVED) * WORD,
    CHECKED_CALLERS = 4,
    MAX_CANDIDATES = 8,
    CODE_CHUNK_BYTES = 2048,
};

// How well a return address fits the function that would return there.
enum fit {
    FIT_NONE,     // it follows no call
    FIT_DOUBTFUL, // a call to another function, which may have ended in a jump to this one
    FIT_POSSIBLE, // an indirect call, or one through a stub
    FIT_CERTAIN,
};

struct search {
    struct stack_reader *stack;
    const struct registers *at;
    struct arch_rule step;
    bool exact;
    uintptr_t record; // 0 until it is found
};

static enum fit fit_of_call(uintptr_t return_address, uintptr_t function)
{
    uintptr_t target;
    uint8_t code[ARCH_PEEK_SIZE];
    if (!modules_code_frame(FRAME_RETURN, return_address))
        return FIT_NONE;
    // No call precedes the code that a handler or a coroutine returns to.
    enum rule_kind kind = rule_kind(lookup_rule(return_address, false, false));
    if (kind == RULE_SIGNAL || kind == RULE_ROOT)
        return FIT_POSSIBLE;
    if (!lookup_call(return_address, &target))
        return FIT_NONE;
    if (target == function)
        return FIT_CERTAIN;
    bool is_indirect = !target || (peek(target, code, sizeof code) && arch_is_stub(code));
    return is_indirect ? FIT_POSSIBLE : FIT_DOUBTFUL;
}

// What a returned call left behind tends to lead nowhere.
static bool has_callers(struct stack_reader *stack, struct registers at)
{
    for (unsigned i = 0; i < CHECKED_CALLERS; i++) {
        rule_t rule = lookup_rule(at.pc, false, false);
        enum rule_kind kind = rule_kind(rule);
        if (kind != RULE_STEP)
            return kind != RULE_INVALID;
        struct arch_rule step = rule_step(rule);
        uintptr_t cfa = arch_rule_cfa(step, &at);
        if (!arch_step_advances(step.saves, &at, cfa) || !stack_step(stack, step.saves, &at, cfa))
            return false;
    }
    return true;
}

static enum fit fit_of_record(const struct search *search, uintptr_t record, uintptr_t function)
{
    struct registers at = {.fp = record};
    if (!stack_step(search->stack, search->step.saves, &at, arch_rule_cfa(search->step, &at)))
        return FIT_NONE;
    enum fit fit = fit_of_call(at.pc, function);
    return fit != FIT_NONE && has_callers(search->stack, at) ? fit : FIT_NONE;
}

static bool has_fixed_frame(struct range function)
{
    uint8_t code[CODE_CHUNK_BYTES];
    if (function.end - function.start > MAX_SCANNED_BYTES)
        return false;
    for (uintptr_t at = function.start; at < function.end; at += sizeof code - ARCH_PEEK_SIZE) {
        size_t size = min_u64(sizeof code, function.end - at);
        if (!peek(at, code, size) || arch_may_grow_frame(code, size))
            return false;
    }
    return true;
}

// Where the prologue says that the record is, any call will do.
static uintptr_t find_in_place(const struct search *search, uintptr_t first, uintptr_t function)
{
    for (uintptr_t record = first; record < first + SAVED_REGISTERS_BYTES; record += WORD)
        if (fit_of_record(search, record, function) != FIT_NONE)
            return record;
    return 0;
}

// Elsewhere it takes a direct call to the function, or an indirect one that has no rival.
static uintptr_t find_by_scanning(const struct search *search, uintptr_t first, uintptr_t function)
{
    uintptr_t lowest = 0, word;
    bool has_rival = false;
    for (uintptr_t record = first;
         record < first + MAX_SCANNED_BYTES && stack_read(search->stack, record, &word);
         record += WORD) {
        enum fit fit = fit_of_record(search, record, function);
        if (fit == FIT_CERTAIN)
            return record;
        has_rival |= lowest ? fit == FIT_POSSIBLE : fit == FIT_DOUBTFUL;
        if (fit == FIT_POSSIBLE && !lowest)
            lowest = record;
    }
    return has_rival ? 0 : lowest;
}

static void search_for_record(void *argument)
{
    struct search *search = argument;
    uint8_t prologue[ARCH_PROLOGUE_SIZE];
    struct range function = lookup_function(search->at->pc - !search->exact);
    if (!function.start || !peek(function.start, prologue, sizeof prologue))
        return;
    uintptr_t first = search->at->sp + arch_least_frame_size(prologue);
    if (first < ARCH_MIN_PAGE_SIZE)
        return;
    if (has_fixed_frame(function))
        search->record = find_in_place(search, first, function.start);
    if (!search->record)
        search->record = find_by_scanning(search, first, function.start);
}

bool sleeping_find_frame_pointer(struct stack_reader *stack, struct registers *at,
                                 struct arch_rule step, bool exact)
{
    struct search search = {.stack = stack, .at = at, .step = step, .exact = exact};
    shelter_run(search_for_record, &search);
    if (search.record)
        at->fp = search.record;
    return search.record != 0;
}

struct leaf_search {
    struct stack_reader *stack;
    struct registers at; // the leaf's, and then the result
    uintptr_t leaf, cfa;
    uintptr_t return_place; // in the record that is being tried
    enum sleeping_caller result;
};

// Where the direct call before `return_address` arrives, past any stub; else 0.
static uintptr_t callee_of(uintptr_t return_address)
{
    uint8_t code[ARCH_STUB_SIZE];
    uintptr_t target;
    if (!lookup_call(return_address, &target) || !peek(target, code, sizeof code))
        return 0;
    uintptr_t slot = arch_stub_slot(code, target);
    return !slot || peek(slot, &target, sizeof target) ? target : 0;
}

// Whether a frame that begins where the leaf's ends, and has called from `pc`, owns the record.
static bool owns_record(const struct leaf_search *search, uintptr_t pc, uintptr_t record,
                        struct registers *ret)
{
    rule_t rule = lookup_rule(pc, false, false);
    struct arch_rule step = rule_step(rule);
    *ret =
        (struct registers){.pc = pc, .sp = search->cfa, .fp = step.from_fp ? record : UNKNOWN_FP};
    struct registers next = *ret;
    return rule_kind(rule) == RULE_STEP &&
           stack_step(search->stack, step.saves, &next, arch_rule_cfa(step, &next)) &&
           arch_return_place(&next) == search->return_place;
}

// Of several calls that fit equally well, the first is taken. One that would have had to end in a
// jump to the leaf counts only if no locals, and so no stale records, lie below this one.
static enum sleeping_caller find_call_to_leaf(struct leaf_search *search, struct range caller,
                                              uintptr_t record)
{
    enum sleeping_caller result = CALLER_UNKNOWN;
    uint8_t code[CODE_CHUNK_BYTES];
    struct registers found;
    enum fit best = FIT_NONE, other = record <= search->cfa ? FIT_DOUBTFUL : FIT_NONE;
    for (uintptr_t at = caller.start; at < min_u64(caller.end, caller.start + MAX_SCANNED_BYTES);
         at += sizeof code) {
        size_t size = min_u64(sizeof code, caller.end - at);
        if (!peek(at, code, size))
            break;
        for (size_t end = ARCH_CALL_SIZE; end <= size; end += ARCH_INSTRUCTION_ALIGNMENT) {
            uintptr_t target;
            if ((best == FIT_CERTAIN && result == CALLER_GUESSED) ||
                !arch_follows_call(code + end - ARCH_CALL_SIZE, at + end, &target))
                continue;
            enum fit fit = !target                               ? FIT_POSSIBLE
                           : callee_of(at + end) == search->leaf ? FIT_CERTAIN
                                                                 : other;
            if (fit == FIT_NONE || fit < best || !owns_record(search, at + end, record, &found))
                continue;
            result = fit == best ? CALLER_GUESSED : CALLER_FOUND;
            search->at = fit == best ? search->at : found;
            best = fit;
        }
    }
    return result;
}

// The next record is that of the leaf's caller, and the call that it returns behind names that one.
static void search_for_caller(void *argument)
{
    struct leaf_search *search = argument;
    struct arch_rule step = arch_record_rule();
    unsigned candidates = 0;
    search->leaf = lookup_function(search->at.pc).start;
    for (uintptr_t record = search->cfa - step.offset;
         record < search->cfa + MAX_SCANNED_BYTES && candidates < MAX_CANDIDATES; record += WORD) {
        struct registers above = {.fp = record};
        if (!stack_step(search->stack, step.saves, &above, arch_rule_cfa(step, &above)))
            return;
        search->return_place = arch_return_place(&above);
        if (search->return_place < search->cfa || fit_of_call(above.pc, 0) == FIT_NONE)
            continue;
        candidates++;
        uintptr_t callee = callee_of(above.pc);
        enum sleeping_caller found =
            callee ? find_call_to_leaf(search, lookup_function(callee), record) : CALLER_UNKNOWN;
        if (found != CALLER_UNKNOWN) {
            search->result = found;
            return;
        }
        if (candidates == 1 && recover_stack_pointer(&above) && has_callers(search->stack, above)) {
            search->at = above;
            search->result = CALLER_SKIPPED;
        }
    }
}

enum sleeping_caller sleeping_leave_leaf(struct stack_reader *stack, struct registers *at,
                                         struct arch_rule step)
{
    struct leaf_search search = {.stack = stack, .at = *at, .cfa = arch_rule_cfa(step, at)};
    if (!step.from_fp)
        shelter_run(search_for_caller, &search);
    *at = search.at;
    return search.result;
}

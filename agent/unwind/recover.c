#include "unwind/recover.h"

#include "os/shelter.h"
#include "unwind/cfi.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

enum {
    MAX_REPLAYED_FRAMES = 64,
    MAX_SCANNED_BYTES = 32 * 1024,
    // How far a direct call to the function itself is awaited once a vaguer match was seen.
    PATIENCE_BYTES = 512,
};

struct attempt {
    struct stack_reader *stack;
    const struct anchor *anchor;
    struct registers *at;
    bool exact, succeeded;
};

static void put(struct register_file *file, unsigned number, uintptr_t value)
{
    file->values[number] = value;
    file->known |= 1U << number;
}

static struct register_file file_of(struct registers at)
{
    struct register_file file = {0};
    put(&file, ARCH_REGISTER_PC, at.pc);
    put(&file, ARCH_REGISTER_SP, at.sp);
    if (at.fp != UNKNOWN_FP)
        put(&file, ARCH_REGISTER_FP, at.fp);
    return file;
}

static bool step(struct stack_reader *stack, struct register_file *file, bool exact)
{
    uintptr_t address = file->values[ARCH_REGISTER_PC] - !exact;
    unsigned module = modules_find(address);
    return module && cfi_step(modules_get(module), address, stack, file);
}

static bool replay(const struct attempt *attempt, struct register_file *file)
{
    const struct anchor *anchor = attempt->anchor;
    uintptr_t value;
    *file = file_of(anchor->at);
    for (unsigned number = 0; anchor->context && number < ARCH_REGISTER_COUNT; number++)
        if (stack_read(attempt->stack, anchor->context + arch_context_offset(number), &value))
            put(file, number, value);
    for (unsigned frame = 0; frame < MAX_REPLAYED_FRAMES; frame++) {
        bool arrived = file->values[ARCH_REGISTER_SP] == attempt->at->sp &&
                       file->values[ARCH_REGISTER_PC] == attempt->at->pc;
        if (!step(attempt->stack, file, frame == 0 && anchor->exact))
            return false;
        if (arrived)
            return true;
    }
    return false;
}

static void step_complex(void *argument)
{
    struct attempt *attempt = argument;
    struct registers *at = attempt->at;
    struct register_file file = file_of(*at);
    if (!step(attempt->stack, &file, attempt->exact) && !replay(attempt, &file))
        return;
    struct registers caller = {file.values[ARCH_REGISTER_PC], file.values[ARCH_REGISTER_SP],
                               file.known >> ARCH_REGISTER_FP & 1 ? file.values[ARCH_REGISTER_FP]
                                                                  : UNKNOWN_FP};
    // An interrupted frame may be empty, as in vfork(), which keeps its return address in a
    // register.
    attempt->succeeded = caller.sp != at->sp || attempt->exact;
    if (caller.sp < at->sp || !range_holds(attempt->stack->direct, caller.sp, 0))
        stack_reader_move(attempt->stack, caller.sp);
    *at = caller;
}

bool recover_complex_step(struct stack_reader *stack, const struct anchor *anchor,
                          struct registers *at, bool exact)
{
    struct attempt attempt = {.stack = stack, .anchor = anchor, .at = at, .exact = exact};
    shelter_run(step_complex, &attempt);
    return attempt.succeeded;
}

enum fit {
    FIT_NONE,
    FIT_POSSIBLE, // an indirect call, or one through a stub
    FIT_CERTAIN,
};

static enum fit fit_of_record(struct stack_reader *stack, uintptr_t record, uintptr_t function)
{
    uintptr_t saved_fp, return_address, target;
    uint8_t code[ARCH_PEEK_SIZE];
    if (!stack_read(stack, record, &saved_fp) ||
        !stack_read(stack, record + sizeof saved_fp, &return_address) ||
        !modules_code_frame(FRAME_RETURN, return_address) || !lookup_call(return_address, &target))
        return FIT_NONE;
    // A caller with a frame pointer must have had its record above this one.
    if (rule_kind(lookup_rule(return_address, false, false)) == RULE_FROM_FP && saved_fp <= record)
        return FIT_NONE;
    if (target == function)
        return FIT_CERTAIN;
    return !target || (peek(target, code, sizeof code) && arch_is_stub(code)) ? FIT_POSSIBLE
                                                                              : FIT_NONE;
}

// The function's locals may hold records left by calls that have returned. Starting above the
// locals that the prologue reserves passes over most, and the rest called other functions.
static void scan_for_record(void *argument)
{
    struct attempt *attempt = argument;
    struct registers *at = attempt->at;
    uint8_t prologue[ARCH_PROLOGUE_SIZE];
    uintptr_t function = lookup_function(at->pc - !attempt->exact).start;
    if (!function || !peek(function, prologue, sizeof prologue))
        return;
    uintptr_t first = at->sp + arch_least_frame_size(prologue), end = first + MAX_SCANNED_BYTES;
    for (uintptr_t record = first, word; record < end; record += sizeof word) {
        if (!stack_read(attempt->stack, record, &word))
            return;
        enum fit fit = fit_of_record(attempt->stack, record, function);
        if (fit == FIT_CERTAIN || (fit == FIT_POSSIBLE && !attempt->succeeded)) {
            at->fp = record;
            attempt->succeeded = true;
            end = fit == FIT_CERTAIN ? record : record + PATIENCE_BYTES;
        }
    }
}

bool recover_frame_pointer(struct stack_reader *stack, struct registers *at, bool exact)
{
    struct attempt attempt = {.stack = stack, .at = at, .exact = exact};
    shelter_run(scan_for_record, &attempt);
    return attempt.succeeded;
}

#include "unwind/recover.h"

#include "os/shelter.h"
#include "unwind/cfi.h"
#include "unwind/modules.h"

enum {
    MAX_REPLAYED_FRAMES = 64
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
    file->known |= 1ULL << number;
}

static struct register_file file_of(struct registers at)
{
    struct register_file file = {0};
#define PUT(member, number) put(&file, number, at.member);
    ARCH_KEPT_REGISTERS(PUT)
#undef PUT
    if (at.fp == UNKNOWN_FP)
        file.known &= ~(1ULL << ARCH_REGISTER_FP);
    return file;
}

static struct registers registers_of(const struct register_file *file)
{
    struct registers at = {.fp = UNKNOWN_FP};
#define GET(member, number)        \
    if (file->known >> (number)&1) \
        at.member = file->values[number];
    ARCH_KEPT_REGISTERS(GET)
#undef GET
    return at;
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
    struct registers caller = registers_of(&file);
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

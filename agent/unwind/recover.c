#include "unwind/recover.h"

#include "format/sample.h"
#include "os/shelter.h"
#include "unwind/cfi.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"
#include "unwind/recipe.h"

struct attempt {
    const struct frame_state *frame;
    struct register_file registers;
    bool succeeded;
};

// A caller that has saved the frame pointer is taken to have pointed it at its own record.
bool recover_stack_pointer(struct registers *caller)
{
    if (ARCH_RECORD_ENDS_FRAME)
        return true;
    rule_t rule = lookup_rule(caller->pc, false, false);
    struct arch_rule step = rule_step(rule);
    if (rule_kind(rule) != RULE_STEP || step.from_fp)
        return true;
    uintptr_t sp = caller->fp + arch_saves_fp(step.saves) - step.offset;
    bool is_found = arch_saves_fp(step.saves) && sp - caller->sp < MAX_FRAME_SIZE;
    caller->sp = is_found ? sp : caller->sp;
    return is_found;
}

static bool step_by_record(struct stack_reader *stack, struct register_file *file)
{
    struct registers at = register_file_kept(file);
    struct arch_rule record = arch_record_rule();
    if (at.fp == UNKNOWN_FP || !stack_step(stack, record.saves, &at, arch_rule_cfa(record, &at)))
        return false;
    recover_stack_pointer(&at);
    register_file_init(file, at);
    return true;
}

static bool step(struct stack_reader *stack, struct register_file *file, bool exact)
{
    uintptr_t pc = file->values[ARCH_REGISTER_PC];
    rule_t rule = lookup_rule(pc, exact, false);
    const struct recipe *recipe = recipe_of(rule);
    if (recipe) {
        struct register_file callee = *file;
        return recipe_apply(recipe, stack, &callee, UINT64_MAX, file);
    }
    if (rule_kind(rule) == RULE_NO_CFI)
        return step_by_record(stack, file);
    return frame_module(rule) &&
           cfi_step(modules_get(frame_module(rule)), pc - !exact, stack, file);
}

static bool is_at(const struct frame_state *frame, struct registers at)
{
    return at.sp == frame->at.sp && at.pc == frame->at.pc;
}

static void read_anchor(struct stack_reader *stack, struct anchor *anchor)
{
    uintptr_t value;
    if (anchor->all.known)
        return;
    register_file_init(&anchor->all, anchor->at);
    for (unsigned number = 0; anchor->context && number < ARCH_REGISTER_COUNT; number++)
        if (!(anchor->all.known >> number & 1) &&
            stack_read(stack, anchor->context + arch_context_offset(number), &value))
            register_file_put(&anchor->all, number, value);
}

static void replay(void *argument)
{
    const struct frame_state *frame = argument;
    struct anchor *anchor = frame->anchor;
    struct register_file file = anchor->all;
    for (unsigned count = 0; count < SAMPLE_MAX_DEPTH; count++) {
        if (!step(frame->stack, &file, count == 0 && anchor->exact))
            return;
        struct registers at = register_file_kept(&file);
        if (is_at(frame, at))
            *anchor = (struct anchor){.at = at, .all = file};
        if (at.sp - frame->at.sp < MAX_FRAME_SIZE)
            return;
    }
}

bool recover_registers(const struct frame_state *frame, struct register_file *ret)
{
    read_anchor(frame->stack, frame->anchor);
    if (!is_at(frame, frame->anchor->at))
        shelter_run(replay, (void *)frame);
    if (!is_at(frame, frame->anchor->at))
        return false;
    *ret = frame->anchor->all;
    return true;
}

// Many rows that fit no rule need only the registers that are at hand.
static void step_complex(void *argument)
{
    struct attempt *attempt = argument;
    const struct frame_state *frame = attempt->frame;
    struct register_file *file = &attempt->registers;
    register_file_init(file, frame->at);
    attempt->succeeded =
        (step(frame->stack, file, frame->exact) && file->known >> ARCH_REGISTER_FP & 1) ||
        (recover_registers(frame, file) && step(frame->stack, file, frame->exact));
}

bool recover_complex_step(const struct frame_state *frame, struct registers *ret)
{
    struct attempt attempt = {.frame = frame};
    shelter_run(step_complex, &attempt);
    struct registers caller = register_file_kept(&attempt.registers);
    // An interrupted frame may be empty, as in vfork(), which keeps its return address in a
    // register.
    if (!attempt.succeeded || (caller.sp == frame->at.sp && !frame->exact))
        return false;
    if (caller.sp < frame->at.sp || !range_holds(frame->stack->direct, caller.sp, 0))
        stack_reader_move(frame->stack, caller.sp);
    arch_reach_caller(&caller, 0);
    *ret = caller;
    return true;
}

#include "unwind/untabled.h"

#include "arch/effects.h"
#include "unwind/analysis/callers.h"
#include "unwind/leftovers.h"
#include "unwind/modules.h"

#define NO_STEP ((struct untabled_step){.kind = STEP_NONE})
#define FIRST_FRAME ((struct untabled_step){.kind = STEP_FIRST_FRAME})

enum {
    ENOUGH_STEPS = 1 << 14,
    RECORDS_PER_OTHER = 8,
    LONGEST_LOCAL_CALL = 192,
    LONGEST_TRAMPOLINE = 40,
};

// Steps from calls in generated code, by whether its function was seen to keep a frame record.
static atomic_uint steps_with_record, steps_without;

// A call to the next few instructions, as the JVM's interpreter makes, enters no function.
static void count_generated_step(uintptr_t pc, struct untabled_step step)
{
    bool is_local = step.kind != STEP_CERTAIN && pc - step.caller.pc < LONGEST_LOCAL_CALL;
    if (!is_local && steps_without < ENOUGH_STEPS && steps_with_record < ENOUGH_STEPS)
        ++*(step.kind == STEP_CERTAIN ? &steps_with_record : &steps_without);
}

// Then what looks like a skipped caller is far more likely a stale word.
static bool runtime_keeps_records(void)
{
    return steps_with_record > RECORDS_PER_OTHER * (steps_without + 1);
}

static struct untabled_step by_rule(const struct frame_state *state, struct arch_rule rule,
                                    enum step_kind kind)
{
    struct registers at = state->at;
    return stack_step(state->stack, rule.saves, &at, arch_rule_cfa(rule, &at))
               ? (struct untabled_step){kind, at}
               : NO_STEP;
}

static struct untabled_step by_record(const struct frame_state *state, enum step_kind kind)
{
    struct untabled_step step = by_rule(state, arch_record_rule(), kind);
    if (step.kind != STEP_NONE && !recover_stack_pointer(&step.caller))
        step.kind = kind == STEP_CERTAIN ? STEP_TO_PROVE : STEP_DOUBTFUL;
    return step;
}

static bool has_record_above(struct registers at)
{
    return at.fp && at.fp % sizeof(uintptr_t) == 0 && at.fp - at.sp < MAX_FRAME_SIZE;
}

static bool is_frameless(const struct frame_state *state, struct arch_rule *ret)
{
    uint8_t code[ARCH_PEEK_SIZE];
    return state->exact && peek(state->at.pc, code, sizeof code) && arch_frameless_rule(code, ret);
}

// Go keeps frame pointers, also from one stack to another, and makes up return addresses.
static struct untabled_step step_in_go(const struct frame_state *state)
{
    struct arch_rule frameless;
    if (is_frameless(state, &frameless))
        return by_rule(state, frameless, STEP_CERTAIN);
    if (state->at.fp == 0 || state->at.fp % sizeof(uintptr_t))
        return state->at.fp ? NO_STEP : FIRST_FRAME;
    struct untabled_step step = by_record(state, STEP_TRUSTED);
    if (step.kind != STEP_NONE && !has_record_above(state->at))
        stack_reader_move(state->stack, step.caller.sp);
    return step;
}

static struct untabled_step by_analysis(const struct frame_state *state, rule_t rule)
{
    struct registers caller;
    enum verdict verdict = callers_find(state, rule, &caller);
    if (verdict == VERDICT_RECORD && has_record_above(state->at))
        return by_record(state, STEP_CERTAIN);
    return verdict == VERDICT_CALLER ? (struct untabled_step){STEP_TO_PROVE, caller} : NO_STEP;
}

static bool may_be_on_fiber(const struct untabled_frame *frame)
{
    struct range home = frame->state.stack->home;
    return home.end && !range_holds(home, frame->state.at.sp, 0) && frame_module(frame->rule) &&
           !frame->has_trusted_fp;
}

// What a fiber's function returns to goes straight on to leave the fiber, and does no work.
static bool is_trampoline(const struct frame_state *state)
{
    uint8_t code[LONGEST_TRAMPOLINE];
    struct effects next = {.flow = FLOW_NEXT};
    if (state->exact || !peek(state->at.pc, code, sizeof code))
        return false;
    for (size_t at = 0; next.flow == FLOW_NEXT; at += next.size)
        if (at + 2 > sizeof code ||
            !arch_effects((struct bytes){code + at, sizeof code - at}, state->at.pc + at, &next))
            return false;
    bool loops = next.flow == FLOW_JUMP && state->at.pc - next.target < LONGEST_LOCAL_CALL;
    return next.flow != FLOW_BRANCH && next.flow != FLOW_RETURN && !loops;
}

// A runtime's stack is of more use with a gap than cut off, and its frames are seldom all readable.
// In a module, where analysis rarely fails, a wrong caller is the greater harm.
static struct untabled_step by_frame_pointer(const struct untabled_frame *frame)
{
    const struct frame_state *state = &frame->state;
    struct range home = state->stack->home;
    if (!has_record_above(state->at) ||
        range_holds(home, state->at.sp, 0) != range_holds(home, state->at.fp, 0))
        return NO_STEP;
    struct untabled_step step = by_record(state, STEP_TRUSTED);
    if (step.kind == STEP_NONE)
        return step;
    if (frame_module(frame->rule))
        return leftovers_below_record(state->stack, state->at, LEFTOVER_IN_MODULE) ? NO_STEP : step;
    if (runtime_keeps_records())
        return step;
    unsigned kinds = LEFTOVER_GENERATED | (modules_find(step.caller.pc) ? LEFTOVER_IN_MODULE : 0);
    if (leftovers_below_record(state->stack, state->at, kinds))
        step.kind = STEP_DOUBTFUL;
    return step;
}

struct untabled_step untabled_step(const struct untabled_frame *frame)
{
    const struct frame_state *state = &frame->state;
    unsigned module = frame_module(frame->rule);
    bool has_table = rule_kind(frame->rule) != RULE_NO_CFI;
    struct arch_rule frameless;
    if (module && !has_table && modules_get(module)->layout.is_go)
        return step_in_go(state);
    struct untabled_step step = by_analysis(state, frame->rule);
    if (step.kind == STEP_TO_PROVE && !frame->is_sp_sure && has_record_above(state->at))
        step = NO_STEP;
    if (step.kind != STEP_NONE && !module && !state->exact)
        count_generated_step(state->at.pc, step);
    if (step.kind != STEP_NONE)
        return step;
    if (may_be_on_fiber(frame) && (has_table || is_trampoline(state)) &&
        !leftovers_above(state->stack, state->at))
        return FIRST_FRAME;
    if (has_table)
        return NO_STEP;
    return is_frameless(state, &frameless) ? by_rule(state, frameless, STEP_CERTAIN)
                                           : by_frame_pointer(frame);
}

// Assembly often has a table that says nothing of what it pushes. If the table is right, then
// nothing called this frame, unless the walk has strayed before.
struct untabled_step untabled_step_again(const struct untabled_frame *frame, uintptr_t pc)
{
    struct frame_state state = frame->state;
    struct arch_rule taken = rule_step(frame->rule);
    if (rule_kind(frame->rule) == RULE_STEP && !taken.from_fp) {
        state.at.pc = pc;
        state.at.sp -= taken.offset;
        state.at.fp = arch_saves_fp(taken.saves) ? UNKNOWN_FP : state.at.fp;
        struct untabled_step step = by_analysis(&state, frame->rule);
        if (step.kind != STEP_NONE && step.caller.sp > frame->state.at.sp)
            return step;
    }
    bool is_sure =
        !frame->is_trial && (!state.exact || modules_code_frame(FRAME_RETURN, frame->state.at.pc));
    return may_be_on_fiber(frame) && (is_sure || !leftovers_above(state.stack, frame->state.at))
               ? FIRST_FRAME
               : NO_STEP;
}

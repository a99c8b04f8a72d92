#include "unwind/walk.h"

#include "os/clock.h"
#include "unwind/analysis/call_sites.h"
#include "unwind/lookup.h"
#include "unwind/sleeping.h"
#include "unwind/untabled.h"

enum {
    WORD = sizeof(uintptr_t),
    TRIAL_BATCH = 32,
    LEAST_TRIAL = 128,
    ENTRY_SLACK = 64,
};

static uintptr_t process_entry_sp;

void walk_set_process_entry(uintptr_t sp)
{
    process_entry_sp = sp;
}

void walk_init(struct walk *walk, struct stack_bounds *bounds, frame_t *frames, uint32_t limit)
{
    walk->frames = frames;
    walk->count = 0;
    walk->limit = limit;
    walk->leaf_is_known = true;
    walk->checked_module = 0;
    walk->has_left_tables = walk->may_have_skipped = walk->has_guessed_call = false;
    walk->stack.bounds = bounds;
    walk->stack.home = bounds ? bounds->range : (struct range){0};
    walk->stack.window.start = 0;
}

static void move_to(struct walk *walk, struct registers at, enum walk_origin origin,
                    const ucontext_t *context)
{
    if (origin == FROM_SLEEPER)
        at.fp = UNKNOWN_FP;
    walk->at = walk->anchor.at = at;
    walk->exact = walk->anchor.exact = origin != FROM_CALL;
    walk->is_running = origin == FROM_SIGNAL;
    walk->was_guided = false;
    walk->anchor.context = (uintptr_t)context;
    walk->anchor.all.known = 0;
    stack_reader_move(&walk->stack, at.sp);
}

void walk_start(struct walk *walk, struct registers at, enum walk_origin origin,
                const ucontext_t *context)
{
    walk->is_proved = walk->has_trusted_fp = false;
    move_to(walk, at, origin, context);
}

void walk_tell_register(struct walk *walk, unsigned number, uintptr_t value)
{
    register_file_init(&walk->anchor.all, walk->anchor.at);
    register_file_put(&walk->anchor.all, number, value);
}

// A walk's progress over the thread's own stack, small enough to stay in registers.
struct run {
    struct registers at;
    frame_t *out, *end;
    uintptr_t ceiling;
};

// For addresses that are known to lie in the run's part of the stack.
static inline bool read_directly(void *unused, uintptr_t address, uintptr_t *ret)
{
    (void)unused;
    *ret = load_word(address);
    return true;
}

// The hot loop: frames that were there the last time too. Returns whether there were any.
static inline bool follow_trail(struct run *run, struct trail *trail)
{
    struct registers at = run->at;
    size_t first = *trail_place(trail, at.sp), count = 0;
    size_t most = min_u64(trail->used - first, (size_t)(run->end - run->out));
    const frame_t *frames = trail->frames + first;
    const uint32_t *sizes = trail->sizes + first;
    for (; count < most; count++) {
        uintptr_t cfa = at.sp + sizes[count];
        if (__builtin_expect(frame_address(frames[count]) != at.pc || cfa > run->ceiling, false))
            break;
        run->out[count] = frames[count];
        arch_step_return(trail->saves[first + count], &at, cfa, read_directly, NULL);
    }
    run->at = at;
    run->out += count;
    // The outermost frame that saved the frame pointer has the one that counts.
    size_t saver = count;
    while (saver && !arch_saves_fp(trail->saves[first + saver - 1]))
        at.sp -= sizes[--saver];
    if (saver)
        run->at.fp = load_word(at.sp - arch_saves_fp(trail->saves[first + saver - 1]));
    return count;
}

static inline bool pass_cached(struct run *run, const struct walk *walk, struct trail *trail)
{
    struct registers *at = &run->at;
    rule_t rule;
    if (run->out >= run->end || !rule_cache_find(at->pc, false, &rule) ||
        (rule & (RULE_KIND_MASK | RULE_UNLOADABLE) &&
         (rule & (RULE_KIND_MASK | RULE_MODULE_MASK)) != walk->checked_module))
        return false;
    struct arch_rule step = rule_step(rule);
    uintptr_t cfa = arch_rule_cfa(step, at);
    if (!arch_step_advances(step.saves, at, cfa) || cfa > run->ceiling ||
        cfa - arch_saves_reach(step.saves) < walk->stack.direct.start)
        return false;
    frame_t frame = *run->out++ = at->pc | (rule & RULE_MODULE_MASK);
    if (rule & RULE_PLAIN && trail)
        trail_add(trail, at->sp, frame, step);
    return arch_step(step.saves, at, cfa, read_directly, NULL);
}

// Passes ordinary frames with cached rules, on the thread's own stack. Leaves the first frame that
// is anything else to step_slowly().
static __attribute__((noinline)) void run_through_cached(struct walk *walk, uintptr_t stop_sp)
{
    struct run run = {walk->at, walk->frames + walk->count, walk->frames + walk->limit,
                      min_u64(walk->stack.direct.end, stop_sp)};
    if (run.at.sp < walk->stack.direct.start + WORD || run.at.sp >= run.ceiling ||
        run.out >= run.end)
        return;
    struct trail *trail = trail_take(walk->stack.bounds->trail) ? walk->stack.bounds->trail : NULL;
    while ((trail && follow_trail(&run, trail)) || pass_cached(&run, walk, trail))
        continue;
    if (trail)
        trail_release(trail);
    walk->was_guided = walk->was_guided || run.at.sp != walk->at.sp;
    walk->at = run.at;
    walk->count = (uint32_t)(run.out - walk->frames);
}

static bool leave_signal_frame(struct walk *walk, uintptr_t context)
{
    struct registers at = {0};
#define READ(member, number)                                                          \
    if (!stack_read(&walk->stack, context + arch_context_offset(number), &at.member)) \
        return false;
    ARCH_KEPT_REGISTERS(READ)
#undef READ
    move_to(walk, at, FROM_REGISTERS, (const ucontext_t *)context);
    return true;
}

static bool leave_by_rule(struct walk *walk, bool exact, struct arch_rule step)
{
    struct registers *at = &walk->at;
    if (!arch_saves_return(step.saves) && exact && at->fp == UNKNOWN_FP &&
        !arch_link_register(at)) {
        enum sleeping_caller caller = sleeping_leave_leaf(&walk->stack, at, step);
        walk->may_have_skipped |= caller == CALLER_SKIPPED;
        walk->has_guessed_call |= caller == CALLER_GUESSED;
        return caller != CALLER_UNKNOWN;
    }
    if (step.from_fp && at->fp == UNKNOWN_FP &&
        !sleeping_find_frame_pointer(&walk->stack, at, step, exact))
        return false;
    uintptr_t cfa = arch_rule_cfa(step, at);
    // Only code that switches stacks, and keeps the old one in its frame pointer, goes down.
    bool switches = step.from_fp && cfa - at->sp > MAX_FRAME_SIZE &&
                    !range_holds(walk->stack.direct, at->sp, 0);
    if (!arch_step_advances(step.saves, at, cfa) && !switches)
        return false;
    if (switches)
        stack_reader_move(&walk->stack, cfa);
    return stack_step(&walk->stack, step.saves, at, cfa);
}

// A stack that is deeper than the sample holds counts as one that does.
static __attribute__((noinline)) bool leads_to_root(const struct walk *walk)
{
    frame_t frames[TRIAL_BATCH] = {0};
    struct walk trial = *walk;
    trial.is_proved = true;
    trial.frames = frames;
    trial.count = 0;
    trial.limit = TRIAL_BATCH;
    enum walk_status status = WALK_TRUNCATED;
    for (unsigned seen = 0; status == WALK_TRUNCATED && seen < max_u64(walk->limit, LEAST_TRIAL);
         seen += TRIAL_BATCH - 1) {
        status = walk_until(&trial, WALK_TO_END);
        frames[0] = frames[TRIAL_BATCH - 1];
        trial.count = 1;
    }
    return status != WALK_BROKEN;
}

// Moves on as untabled_step() has said.
static enum walk_status take_step(struct walk *walk, struct untabled_step step)
{
    if (step.kind == STEP_NONE || step.kind == STEP_FIRST_FRAME)
        return step.kind == STEP_NONE ? WALK_BROKEN : WALK_COMPLETE;
    walk->at = step.caller;
    walk->was_guided = step.kind < STEP_TRUSTED;
    walk->has_trusted_fp |= !walk->was_guided;
    walk->may_have_skipped |= step.kind == STEP_DOUBTFUL;
    if (step.kind == STEP_TO_PROVE && !walk->is_proved && !(walk->is_proved = leads_to_root(walk)))
        return WALK_BROKEN;
    return WALK_PAUSED;
}

static struct untabled_frame untabled_frame(struct walk *walk, struct registers at, bool exact,
                                            rule_t rule)
{
    return (struct untabled_frame){.state = {at, exact, &walk->stack, &walk->anchor},
                                   .rule = rule,
                                   .is_sp_sure = walk->was_guided || !walk->has_trusted_fp,
                                   .has_trusted_fp = walk->has_trusted_fp,
                                   .is_trial = walk->is_proved};
}

// The frame that was just recorded, at walk->at, has no rule, or one that fails.
static __attribute__((noinline)) enum walk_status leave_untabled(struct walk *walk, bool exact,
                                                                 rule_t rule)
{
    walk->has_left_tables = true;
    if (walk->at.sp - (process_entry_sp - ENTRY_SLACK) <= 2 * (uintptr_t)ENTRY_SLACK)
        return WALK_COMPLETE;
    struct untabled_frame frame = untabled_frame(walk, walk->at, exact, rule);
    struct untabled_step step = untabled_step(&frame);
    if (exact && walk->count == 1 && step.kind >= STEP_TRUSTED)
        walk->leaf_is_known = false;
    return take_step(walk, step);
}

// The last frame's table has led to a word that no call left there.
static __attribute__((noinline)) struct untabled_step question_table(struct walk *walk)
{
    frame_t last = walk->count ? walk->frames[walk->count - 1] : 0;
    bool exact = frame_kind(last) == FRAME_EXACT;
    if (!frame_module(last) || frame_kind(last) > FRAME_EXACT || !walk->was_guided)
        return (struct untabled_step){.kind = STEP_NONE};
    struct untabled_frame frame =
        untabled_frame(walk, walk->at, exact, lookup_rule(frame_address(last), exact, false));
    return untabled_step_again(&frame, frame_address(last));
}

static bool is_suspect(const struct walk *walk, rule_t rule)
{
    bool enters_generated_code = !frame_module(rule) && !walk->exact && walk->count &&
                                 frame_module(walk->frames[walk->count - 1]);
    return rule_kind(rule) == RULE_INVALID ||
           (enters_generated_code &&
            (range_holds(walk->stack.home, walk->at.pc, 0) || !call_site_exists(walk->at.pc)));
}

// Records one frame and moves to its caller. WALK_PAUSED means that there is one.
static enum walk_status step_slowly(struct walk *walk)
{
    bool exact = walk->exact;
    rule_t rule = lookup_rule(walk->at.pc, exact, walk->is_running);
    enum rule_kind kind = rule_kind(rule);
    if (is_suspect(walk, rule)) {
        struct untabled_step step = question_table(walk);
        if (step.kind != STEP_NONE || kind == RULE_INVALID)
            return take_step(walk, step);
    }
    if (walk->count >= walk->limit)
        return WALK_TRUNCATED;
    if (rule & RULE_UNLOADABLE)
        walk->checked_module = rule & RULE_MODULE_MASK;
    walk->frames[walk->count++] =
        frame_make(exact || rule_follows_no_call(rule) ? FRAME_EXACT : FRAME_RETURN,
                   frame_module(rule), walk->at.pc);
    walk->exact = walk->is_running = false;

    struct registers at = walk->at;
    if (kind == RULE_NO_CFI)
        return leave_untabled(walk, exact, rule);
    walk->was_guided = true;
    if (kind == RULE_ROOT)
        return WALK_COMPLETE;
    if (kind == RULE_SIGNAL)
        return leave_signal_frame(walk, at.sp + rule_offset(rule)) ? WALK_PAUSED : WALK_BROKEN;
    if (kind == RULE_COMPLEX
            ? recover_complex_step(&(struct frame_state){at, exact, &walk->stack, &walk->anchor},
                                   &walk->at)
            : leave_by_rule(walk, exact, rule_step(rule)))
        return WALK_PAUSED;
    walk->at = at;
    return leave_untabled(walk, exact, rule);
}

// A word outside all modules is JIT code if the walk got past it. At the end of a broken walk it is
// more likely the host's data, which must be neither shown nor stored.
static void drop_doubtful_frames(struct walk *walk)
{
    for (; walk->count; walk->count--) {
        frame_t last = walk->frames[walk->count - 1];
        if (frame_kind(last) != FRAME_RETURN || frame_module(last) || call_site_exists(last))
            break;
    }
}

// A leaf that has only its link register shares its caller's stack pointer.
static bool may_be_empty(const struct walk *walk)
{
    if (!ARCH_HAS_LINK_REGISTER || !walk->exact)
        return false;
    rule_t rule = lookup_rule(walk->at.pc, true, walk->is_running);
    return rule_kind(rule) == RULE_NO_CFI ||
           (rule_kind(rule) == RULE_STEP && !rule_step(rule).from_fp && !rule_step(rule).offset);
}

enum walk_status walk_until(struct walk *walk, uintptr_t stop_sp)
{
    enum walk_status status = WALK_PAUSED;
    while (status == WALK_PAUSED) {
        if (!walk->exact)
            run_through_cached(walk, stop_sp);
        if (stop_sp != WALK_TO_END && walk->at.sp - stop_sp < MAX_FRAME_SIZE &&
            !(walk->at.sp == stop_sp && may_be_empty(walk)))
            return WALK_PAUSED;
        status = step_slowly(walk);
    }
    if (status == WALK_BROKEN)
        drop_doubtful_frames(walk);
    return status;
}

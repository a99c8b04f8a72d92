#include "record/capture.h"

#include "os/clock.h"
#include "record/entry.h"
#include "record/merge.h"
#include "record/scope.h"
#include "store/async_stacks.h"
#include "store/generated.h"
#include "store/process.h"
#include "store/sources.h"
#include "unwind/copies.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

_Static_assert((int)THREAD_MAX_CREATION_FRAMES <= ORIGIN_MAX_FRAMES &&
                   (int)ASYNC_MAX_FRAMES <= ORIGIN_MAX_FRAMES,
               "capture_origin() has no more room");

struct capture capture_for_dump(struct thread *thread, frame_t *frames)
{
    return (struct capture){.thread = thread,
                            .entries = ENTRIES_ALL,
                            .adds_async = true,
                            .frames = frames,
                            .scratch = frames + thread_max_frames(),
                            .depth = (uint32_t)process.config.depth,
                            .capacity = thread_max_frames()};
}

// One callback that a walk has to get past.
struct passage {
    struct merge *merge;
    const struct scope *scope;
    struct scope_holder holder;
    frame_t entry;
    uint32_t first_frame; // where the frames under this callback and no inner one begin
};

static bool has_own_frame(const struct passage *passage, const frame_t *frames, uint32_t end)
{
    struct range callback = lookup_function(frame_address(passage->entry));
    for (uint32_t i = passage->first_frame; i < end; i++)
        if (entry_owns_frame(callback, frames[i]))
            return true;
    return false;
}

static void insert_entry(const struct capture *capture, struct walk *walk, struct passage *passage,
                         bool before_last)
{
    uint32_t place = walk->count - before_last;
    bool is_wanted =
        capture->entries == ENTRIES_ALL ||
        (capture->entries == ENTRIES_MISSING && !has_own_frame(passage, walk->frames, place));
    passage->first_frame = place;
    if (!is_wanted || walk->count == capture->capacity)
        return;
    if (before_last)
        walk->frames[place + 1] = walk->frames[place];
    walk->frames[passage->first_frame++] = passage->entry;
    walk->count++;
    walk->limit += walk->limit < capture->capacity;
}

// A helper's return address can outlive it, in the padding above a later call's arguments. Then the
// unwind information shows that no frame ends where the helper's did.
static bool disproves(const struct walk *walk, const struct scope_holder *holder)
{
    if (!holder->frame_end)
        return false;
    if (walk->at.sp >= holder->frame_end)
        return walk->was_guided && walk->at.sp != holder->frame_end;
    rule_t rule = lookup_rule(walk->at.pc, walk->exact, walk->is_running);
    struct arch_rule step = rule_step(rule);
    return rule_kind(rule) == RULE_STEP && !(step.from_fp && walk->at.fp == UNKNOWN_FP) &&
           arch_rule_cfa(step, &walk->at) != holder->frame_end;
}

static enum walk_status walk_to_holder(const struct capture *capture, struct walk *walk,
                                       struct passage *passage)
{
    struct scope_holder *holder = &passage->holder, outer;
    enum walk_status status;
    while (
        (status = merge_walk_until(passage->merge, walk, holder->at.sp)) == WALK_PAUSED &&
        disproves(walk, holder) &&
        scope_find_holder(passage->scope, holder->level + 1, &walk->stack, capture->at.sp, &outer))
        *holder = outer;
    return status;
}

// The function has since gone on to call the callback, which is where it should show: the place
// where it opened the scope may lie in an inlined helper.
static struct registers at_present_call(struct stack_reader *stack, struct registers at)
{
    uintptr_t pc;
    rule_t rule = lookup_rule(at.pc, false, false);
    if (rule_kind(rule) == RULE_STEP && stack_read(stack, arch_pushed_return_place(at.sp), &pc) &&
        lookup_rule(pc, false, false) == rule)
        at.pc = pc;
    return at;
}

// Walks up to the function that opened the scope. Where the callback's frames do not lead there,
// goes on from the registers that the function had then.
static enum walk_status pass_callback(const struct capture *capture, struct walk *walk,
                                      struct passage *passage)
{
    enum walk_status status = walk_to_holder(capture, walk, passage);
    const struct scope_holder *holder = &passage->holder;
    bool is_next =
        status == WALK_PAUSED && (walk->at.sp == holder->at.sp || walk->at.sp < holder->frame_end);
    // With arguments on the stack, the function's own frame reaches below where it was.
    bool is_last = status == WALK_PAUSED && walk->at.sp == holder->frame_end && walk->was_guided;
    insert_entry(capture, walk, passage, is_last);
    if (status == WALK_TRUNCATED)
        return status;
    if (!is_next && !is_last)
        walk_start(walk, at_present_call(&walk->stack, holder->at), FROM_CALL, NULL);
    return WALK_PAUSED;
}

static enum walk_status pass_callbacks(const struct capture *capture, struct walk *walk,
                                       struct merge *merge, uintptr_t stop_sp,
                                       struct sample *sample)
{
    enum walk_status status = WALK_PAUSED;
    struct passage passage;
    passage.merge = merge;
    passage.first_frame = 0;
    for (unsigned i = scope_external_count(capture->thread); i--;) {
        passage.scope = &capture->thread->externals[i];
        uintptr_t entry = passage.scope->subject;
        if (!entry ||
            !scope_find_holder(passage.scope, 0, &walk->stack, capture->at.sp, &passage.holder) ||
            passage.holder.at.sp >= stop_sp)
            continue;
        entry = entry_behind_stub(entry);
        passage.entry = frame_make(FRAME_CALLBACK, modules_find(entry), entry);
        if (!(sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK))
            sample->external_callback_entry = passage.entry;
        sample->flags |= SAMPLE_HAS_EXTERNAL_CALLBACK;
        status = pass_callback(capture, walk, &passage);
    }
    return status;
}

static void append_origin(const struct capture *capture, struct walk *walk, uint64_t handle)
{
    frame_t *marker = walk->frames + walk->count;
    uint32_t count =
        async_stacks_read(handle, marker + 1, capture->capacity - walk->count - 1, NULL);
    *marker = frame_make(FRAME_MARKER, 0, MARKER_ASYNC);
    walk->count += count ? count + 1 : 0;
    // They may have been captured before a fork.
    for (uint32_t i = 1; i <= count; i++)
        if (frame_is_interpreted(marker[i]))
            sources_use((uint32_t)frame_address(marker[i]));
        else if (frame_is_generated(marker[i]))
            sources_use(frame_generated_place(marker[i]).line);
}

static enum thread_posture posture_of(const struct capture *capture)
{
    if (capture->origin == FROM_SLEEPER || capture->is_foreign)
        return POSTURE_FOREIGN;
    return capture->origin == FROM_CALL ? POSTURE_CALLING : POSTURE_INTERRUPTED;
}

// Async work is cut off at the function that entered it: the pool's own frames say nothing.
static enum walk_status walk_with_scopes(const struct capture *capture, struct walk *walk,
                                         struct merge *merge, const struct scope *async,
                                         struct sample *sample)
{
    struct thread *thread = capture->thread;
    bool owns_stack = thread && posture_of(capture) != POSTURE_FOREIGN;
    walk_init(walk, owns_stack ? &thread->stack : NULL, capture->frames, capture->depth);
    if (thread)
        walk->stack.home = thread->stack.range;
    walk_start(walk, capture->at, capture->origin, capture->context);
    // The C library's vfork() keeps its return address there.
    if (capture->first_argument)
        walk_tell_register(walk, ARCH_REGISTER_FIRST_ARGUMENT, capture->first_argument);
    struct scope_holder holder;
    bool is_cut = async && scope_find_holder(async, 0, &walk->stack, capture->at.sp, &holder) &&
                  holder.frame_end;
    uintptr_t stop_sp = is_cut ? holder.frame_end : WALK_TO_END;

    enum walk_status status =
        thread ? pass_callbacks(capture, walk, merge, stop_sp, sample) : WALK_PAUSED;
    return status == WALK_PAUSED ? merge_walk_until(merge, walk, stop_sp) : status;
}

static enum walk_status collect_frames(const struct capture *capture, struct walk *walk,
                                       struct sample *sample)
{
    struct thread *thread = capture->thread;
    const struct scope *async =
        thread && capture->adds_async ? scope_innermost_async(thread) : NULL;
    struct merge merge;
    enum walk_status status;
    merge_begin(&merge, thread, posture_of(capture), capture->scratch, capture->capacity);
    do
        status = walk_with_scopes(capture, walk, &merge, async, sample);
    while (merge_reconsider(&merge, walk, status));
    status = merge_finish(&merge, walk, status);
    if (async && walk->count + 1 >= capture->capacity)
        return WALK_TRUNCATED;
    if (async)
        append_origin(capture, walk, async->subject);
    return status;
}

static frame_t code_frame(const struct stack_reader *stack, uintptr_t word)
{
    // Most such words are small numbers or point into the stack, which saves asking the loader.
    bool may_be_code = word >= ARCH_MIN_PAGE_SIZE && word <= FRAME_ADDRESS_MASK &&
                       !range_holds(stack->direct, word, 0);
    return may_be_code ? modules_code_frame(FRAME_RETURN, word) : 0;
}

static frame_t code_word(struct stack_reader *stack, uintptr_t address)
{
    uintptr_t word;
    return stack_read(stack, address, &word) ? code_frame(stack, arch_return_address(word)) : 0;
}

// The return address in a frame record follows the call to the function that owns the record.
static frame_t frame_pointer_owner(struct stack_reader *stack, struct registers at)
{
    uintptr_t target;
    struct arch_rule step = arch_record_rule();
    if (!arch_step_return(step.saves, &at, arch_rule_cfa(step, &at), stack_read_for_step, stack))
        return 0;
    frame_t caller = code_frame(stack, at.pc);
    return caller && lookup_call(frame_address(caller), &target) && target
               ? modules_code_frame(FRAME_EXACT, target)
               : 0;
}

static void gather_evidence(const struct capture *capture, struct walk *walk, struct sample *sample)
{
    struct stack_reader *stack = &walk->stack;
    stack_reader_move(stack, capture->at.sp);
    frame_t top = code_word(stack, capture->at.sp);
    if (!(sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK))
        sample->tos = top;
    // A callback's caller is known for certain.
    bool has_caller = walk->count > 1 && frame_kind(walk->frames[1]) == FRAME_CALLBACK;
    if (walk->leaf_is_known || has_caller)
        return;
    sample->stack_buffer[0] = top;
    sample->stack_buffer[1] = code_word(stack, capture->at.sp + sizeof(uintptr_t));
    if (capture->context) {
        sample->pc_marker = frame_pointer_owner(stack, capture->at);
        sample->lr = code_frame(stack, arch_link_register(&capture->at));
    }
}

static enum sample_state state_of(const struct capture *capture, const struct sample *sample)
{
    if (capture->origin == FROM_SLEEPER)
        return STATE_BLOCKED;
    if (capture->context && arch_context_left_system_call(capture->context))
        return STATE_SYSTEM_CALL;
    if (sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK)
        return STATE_EXTERNAL;
    unsigned module =
        sample->frames_count ? frame_module(sample->stack[0]) : modules_find(capture->at.pc);
    return module ? STATE_RUNNING : STATE_JIT;
}

static void name_generated_code(frame_t *frames, uint32_t count)
{
    if (copies_translate(frames, count) && copies_look())
        copies_translate(frames, count);
    for (uint32_t i = 0; i < count; i++)
        frames[i] = generated_name(frames[i]);
}

bool capture_has_room(uintptr_t sp)
{
    enum {
        ROOM = 16 * 1024
    };
    const struct thread *self = current_thread;
    return self && range_holds(self->stack.range, sp - ROOM, ROOM) && !self->has_inner_stack &&
           sp - (uintptr_t)self->host_signal_stack.ss_sp >= self->host_signal_stack.ss_size;
}

void capture_sample(const struct capture *capture, struct sample *ret)
{
    struct thread *thread = capture->thread;
    struct walk walk;
    *ret = (struct sample){.flags = SAMPLE_UPDATE_STATS, .stack = capture->frames};
    enum walk_status status = collect_frames(capture, &walk, ret);
    ret->frames_count = walk.count;
    ret->flags |= (status == WALK_TRUNCATED ? SAMPLE_TRUNCATED_TRACE : 0) |
                  (status == WALK_BROKEN ? SAMPLE_BROKEN_TRACE : 0) |
                  (walk.may_have_skipped ? SAMPLE_MAY_LACK_CALLERS : 0) |
                  (walk.has_guessed_call ? SAMPLE_CALL_IS_GUESSED : 0) |
                  (walk.leaf_is_known ? SAMPLE_LEAF_FRAME_IS_KNOWN : 0) |
                  (capture->origin == FROM_CALL ? SAMPLE_EXIT_FRAME : 0);
    if (capture->origin != FROM_CALL)
        gather_evidence(capture, &walk, ret);
    ret->state = (uint8_t)state_of(capture, ret);
    if (capture->scratch && walk.has_left_tables)
        name_generated_code(capture->frames, walk.count);
    if (thread) {
        ret->vm_tag = atomic_load_explicit(&thread->vm_tag, memory_order_acquire);
        ret->user_tag = atomic_load_explicit(&thread->user_tag, memory_order_acquire);
    }
}

uint32_t capture_origin(struct thread *thread, struct registers caller, frame_t *ret,
                        uint32_t capacity)
{
    struct sample sample;
    frame_t scratch[ORIGIN_MAX_FRAMES];
    // The last place is left for a marker, and a quarter for what queued this work in turn.
    capture_sample(&(struct capture){.thread = thread,
                                     .at = caller,
                                     .origin = FROM_CALL,
                                     .entries = ENTRIES_ALL,
                                     .adds_async = true,
                                     .frames = ret,
                                     .scratch = scratch,
                                     .depth = capacity - capacity / 4,
                                     .capacity = capacity - 1},
                   &sample);
    uint32_t count = sample.frames_count, end = 0;
    if (count == capacity - 1)
        ret[count - 1] = frame_make(FRAME_MARKER, 0, MARKER_TRUNCATED);
    if (!(sample.flags & (SAMPLE_TRUNCATED_TRACE | SAMPLE_BROKEN_TRACE)))
        return count;
    frame_t cut = frame_make(FRAME_MARKER, 0,
                             sample.flags & SAMPLE_BROKEN_TRACE ? MARKER_BROKEN : MARKER_TRUNCATED);
    for (; end < count && ret[end] != frame_make(FRAME_MARKER, 0, MARKER_ASYNC); end++)
        if (ret[end] == cut)
            return count;
    for (uint32_t i = count; i > end; i--)
        ret[i] = ret[i - 1];
    ret[end] = cut;
    return count + 1;
}

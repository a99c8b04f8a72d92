#include "record/capture.h"

#include "os/clock.h"
#include "record/scope.h"
#include "store/async_stacks.h"
#include "store/process.h"
#include "unwind/lookup.h"
#include "unwind/modules.h"

struct capture capture_for_dump(struct thread *thread, frame_t *frames)
{
    return (struct capture){.thread = thread,
                            .adds_callbacks = true,
                            .adds_async = true,
                            .frames = frames,
                            .depth = (uint32_t)process.config.depth,
                            .capacity = thread_max_frames()};
}

static void insert_entry(const struct capture *capture, struct walk *walk, frame_t entry,
                         bool before_last)
{
    if (!capture->adds_callbacks || walk->count == capture->capacity)
        return;
    frame_t *place = walk->frames + walk->count++ - before_last;
    if (before_last)
        place[1] = place[0];
    *place = entry;
    walk->limit += walk->limit < capture->capacity;
}

// Walks up to the function that opened the scope. Where the callback's frames do not lead there,
// goes on from the registers that the function had then.
static enum walk_status pass_callback(const struct capture *capture, struct walk *walk,
                                      frame_t entry, const struct scope_site *site)
{
    enum walk_status status = walk_until(walk, site->at.sp);
    bool is_next =
        status == WALK_PAUSED && (walk->at.sp == site->at.sp || walk->at.sp < site->frame_end);
    // With arguments on the stack, the function's own frame reaches below where it was.
    bool is_last = status == WALK_PAUSED && walk->at.sp == site->frame_end && walk->was_guided;
    insert_entry(capture, walk, entry, is_last);
    if (status == WALK_TRUNCATED)
        return status;
    if (!is_next && !is_last)
        walk_start(walk, site->at, FROM_CALL, NULL);
    return WALK_PAUSED;
}

static enum walk_status pass_callbacks(const struct capture *capture, struct walk *walk,
                                       uintptr_t stop_sp, struct sample *sample)
{
    enum walk_status status = WALK_PAUSED;
    struct scope_site site;
    for (unsigned i = scope_external_count(capture->thread); i--;) {
        const struct scope *scope = &capture->thread->externals[i];
        if (!scope->subject || !scope_find_site(scope, &walk->stack, capture->at.sp, &site) ||
            site.at.sp >= stop_sp)
            continue;
        if (!(sample->flags & SAMPLE_HAS_EXTERNAL_CALLBACK))
            sample->external_callback_entry = scope->subject;
        sample->flags |= SAMPLE_HAS_EXTERNAL_CALLBACK;
        status = pass_callback(capture, walk, scope->subject, &site);
    }
    return status;
}

// Async work is cut off at the function that entered it: the pool's own frames say nothing.
static enum walk_status walk_with_scopes(const struct capture *capture, struct walk *walk,
                                         struct sample *sample)
{
    const struct thread *thread = capture->thread;
    const struct scope *async =
        thread && capture->adds_async ? scope_innermost_async(thread) : NULL;
    struct scope_site site;
    if (async && !scope_find_site(async, &walk->stack, capture->at.sp, &site))
        async = NULL;
    uintptr_t stop_sp = async && site.frame_end ? site.frame_end : WALK_TO_END;

    enum walk_status status = thread ? pass_callbacks(capture, walk, stop_sp, sample) : WALK_PAUSED;
    if (status == WALK_PAUSED)
        status = walk_until(walk, stop_sp);
    if (async && walk->count + 1 < capture->capacity) {
        frame_t *marker = walk->frames + walk->count;
        uint32_t count = async_stacks_read(async->subject, marker + 1,
                                           capture->capacity - walk->count - 1, NULL);
        *marker = frame_make(FRAME_MARKER, 0, MARKER_ASYNC);
        walk->count += count ? count + 1 : 0;
    }
    return status;
}

static frame_t code_word(struct stack_reader *stack, uintptr_t address)
{
    uintptr_t word;
    return stack_read(stack, address, &word) ? modules_code_frame(FRAME_RETURN, word) : 0;
}

// The return address in a frame record follows the call to the function that owns the record.
static frame_t frame_pointer_owner(struct stack_reader *stack, uintptr_t fp)
{
    uintptr_t target;
    frame_t caller = code_word(stack, fp + sizeof fp);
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
        sample->pc_marker = frame_pointer_owner(stack, capture->at.fp);
        sample->lr = modules_code_frame(FRAME_RETURN, arch_context_link_register(capture->context));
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
    return sample->frames_count && !frame_module(sample->stack[0]) ? STATE_JIT : STATE_RUNNING;
}

void capture_sample(const struct capture *capture, struct sample *ret)
{
    struct thread *thread = capture->thread;
    struct walk walk;
    bool owns_stack = thread && capture->origin != FROM_SLEEPER;
    walk_init(&walk, owns_stack ? &thread->stack : NULL, capture->frames, capture->depth);
    walk_start(&walk, capture->at, capture->origin, capture->context);

    *ret = (struct sample){.flags = SAMPLE_UPDATE_STATS, .stack = capture->frames};
    enum walk_status status = walk_with_scopes(capture, &walk, ret);
    ret->frames_count = walk.count;
    ret->flags |= (status == WALK_TRUNCATED ? SAMPLE_TRUNCATED_TRACE : 0) |
                  (status == WALK_BROKEN ? SAMPLE_BROKEN_TRACE : 0) |
                  (walk.leaf_is_known ? SAMPLE_LEAF_FRAME_IS_KNOWN : 0) |
                  (capture->origin == FROM_CALL ? SAMPLE_EXIT_FRAME : 0);
    if (capture->origin != FROM_CALL)
        gather_evidence(capture, &walk, ret);
    ret->state = (uint8_t)state_of(capture, ret);
    if (thread) {
        ret->vm_tag = atomic_load_explicit(&thread->vm_tag, memory_order_relaxed);
        ret->user_tag = atomic_load_explicit(&thread->user_tag, memory_order_relaxed);
    }
}

uint32_t capture_origin(struct thread *thread, struct registers caller, frame_t *ret,
                        uint32_t capacity)
{
    struct sample sample;
    // The last place is left for a marker, and half the rest for what queued this work in turn.
    capture_sample(&(struct capture){.thread = thread,
                                     .at = caller,
                                     .origin = FROM_CALL,
                                     .adds_callbacks = true,
                                     .adds_async = true,
                                     .frames = ret,
                                     .depth = capacity / 2,
                                     .capacity = capacity - 1},
                   &sample);
    uint32_t count = sample.frames_count, end = 0;
    if (count == capacity - 1)
        ret[count - 1] = frame_make(FRAME_MARKER, 0, MARKER_TRUNCATED);
    if (!(sample.flags & (SAMPLE_TRUNCATED_TRACE | SAMPLE_BROKEN_TRACE)))
        return count;
    while (end < count && frame_kind(ret[end]) != FRAME_MARKER)
        end++;
    for (uint32_t i = count; i > end; i--)
        ret[i] = ret[i - 1];
    ret[end] = frame_make(FRAME_MARKER, 0,
                          sample.flags & SAMPLE_BROKEN_TRACE ? MARKER_BROKEN : MARKER_TRUNCATED);
    return count + 1;
}

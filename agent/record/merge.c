#include "record/merge.h"

#include "interpreters/interpreters.h"
#include "os/clock.h"

void merge_begin(struct merge *merge, struct thread *thread, enum thread_posture posture,
                 frame_t *room, uint32_t capacity)
{
    *merge = (struct merge){.interpreter = thread && room ? host_interpreter : NULL,
                            .stack = {thread, posture, room, .capacity = capacity}};
    if (merge->interpreter)
        merge->has_state = merge->interpreter->read_stack(merge->interpreter, &merge->stack, false);
}

// Of the first run that is not placed yet. NULL if all are.
static frame_t *next_run_end(const struct merge *merge)
{
    for (uint32_t i = merge->placed; i < merge->stack.count; i++)
        if (is_run_end(merge->stack.words[i]))
            return &merge->stack.words[i];
    return NULL;
}

static void place_next(struct merge *merge, uint32_t natives)
{
    frame_t *end = next_run_end(merge);
    *end = run_end(natives);
    merge->placed = (uint32_t)(end - merge->stack.words) + 1;
}

// From a signal's or a fiber's stack that lies above the anchor's, a frame at a time. False if the
// walk ends or pauses first.
static bool walk_until_below(struct walk *walk, uintptr_t anchor, uintptr_t stop_sp,
                             enum walk_status *ret)
{
    for (uint32_t limit = walk->limit; walk->at.sp > anchor;) {
        walk->limit = (uint32_t)min_u64(walk->count + 1, limit);
        *ret = walk_until(walk, stop_sp);
        walk->limit = limit;
        if (*ret != WALK_TRUNCATED || walk->count >= limit)
            return false;
    }
    return true;
}

enum walk_status merge_walk_until(struct merge *merge, struct walk *walk, uintptr_t stop_sp)
{
    for (const frame_t *end; (end = next_run_end(merge));) {
        uintptr_t anchor = frame_address(*end);
        if (!anchor || anchor >= stop_sp)
            break;
        enum walk_status status;
        if (!walk_until_below(walk, anchor, stop_sp, &status) ||
            (status = walk_until(walk, anchor + 1)) != WALK_PAUSED)
            return status;
        place_next(merge, walk->count);
    }
    return walk_until(walk, stop_sp);
}

static bool is_evaluator(const struct merge *merge, frame_t frame)
{
    return frame_kind(frame) <= FRAME_EXACT &&
           frame_module(frame) == merge->interpreter->record.module &&
           range_holds(merge->interpreter->evaluator, frame_address(frame), 1);
}

static uint32_t count_evaluators(const struct merge *merge, const struct walk *walk, uint32_t from)
{
    uint32_t count = 0;
    for (uint32_t i = from; i < walk->count; i++)
        count += is_evaluator(merge, walk->frames[i]);
    return count;
}

static bool may_be_on_fiber(const struct thread *thread, const struct walk *walk)
{
    return thread->has_inner_stack || !range_holds(thread->stack.range, walk->at.sp, 0);
}

// A search takes a system call for each of the interpreter's threads. So a thread that only might
// be one of them, such as a worker in hand-written assembly, is sought ever more rarely.
static bool is_worth_searching(const struct merge *merge, const struct walk *walk,
                               enum walk_status status)
{
    bool might_be = status == WALK_BROKEN || status == WALK_TRUNCATED ||
                    may_be_on_fiber(merge->stack.thread, walk);
    for (uint32_t i = 0; i < walk->count; i++)
        might_be |= frame_module(walk->frames[i]) == merge->interpreter->record.module;
    if (!might_be || count_evaluators(merge, walk, 0))
        return might_be;
    uint32_t misses = merge->stack.thread->interpreted.misses++;
    return (misses & (misses - 1)) == 0;
}

bool merge_reconsider(struct merge *merge, const struct walk *walk, enum walk_status status)
{
    if (!merge->interpreter || merge->stack.count || merge->has_searched ||
        !is_worth_searching(merge, walk, status))
        return false;
    merge->has_searched = true;
    merge->has_state = merge->interpreter->read_stack(merge->interpreter, &merge->stack, true);
    if (merge->has_state)
        merge->stack.thread->interpreted.misses = 0;
    return merge->stack.count;
}

// An evaluator at the leaf may be just beginning or ending, and have no frame. So where both stacks
// are whole, they pair up from the root. But any other spare one lies beyond a greenlet's root.
static void place_by_counting(struct merge *merge, const struct walk *walk, bool are_whole)
{
    const struct interpreted_stack *stack = &merge->stack;
    uint32_t from = merge->placed ? (uint32_t)frame_address(stack->words[merge->placed - 1]) : 0;
    uint32_t runs = 0, entered = count_evaluators(merge, walk, from);
    for (uint32_t i = merge->placed; i < stack->count; i++)
        runs += is_run_end(stack->words[i]);
    if (entered > runs)
        are_whole &= entered == runs + 1 && !from && is_evaluator(merge, walk->frames[0]);
    for (uint32_t i = from; i < walk->count && runs; i++) {
        if (!is_evaluator(merge, walk->frames[i]))
            continue;
        entered--;
        uint32_t left = are_whole ? (uint32_t)min_u64(runs, entered) : runs - 1;
        for (; runs > left; runs--)
            place_next(merge, i + 1);
    }
}

static void put(struct walk *walk, uint32_t place, frame_t frame)
{
    if (place < walk->limit)
        walk->frames[place] = frame;
}

// In place, from the root down. Returns how many frames there would be without a limit.
static uint32_t weave(const struct merge *merge, struct walk *walk)
{
    const frame_t *words = merge->stack.words;
    uint32_t natives = walk->count, total = natives;
    for (uint32_t i = 0; i < merge->placed; i++)
        total += !is_run_end(words[i]);
    for (uint32_t i = merge->placed, place = total; i--;) {
        if (!is_run_end(words[i]))
            put(walk, --place, words[i]);
        else
            while (natives > frame_address(words[i]))
                put(walk, --place, walk->frames[--natives]);
    }
    return total;
}

enum walk_status merge_finish(struct merge *merge, struct walk *walk, enum walk_status status)
{
    struct interpreted_stack *stack = &merge->stack;
    if (!merge->interpreter)
        return status;
    if (!merge->has_state && count_evaluators(merge, walk, 0)) {
        interpreted_stack_add(stack, FRAME_DROPPED);
        interpreted_stack_end_run(stack, 0);
    }
    if (merge->placed < stack->count)
        place_by_counting(merge, walk,
                          status == WALK_COMPLETE && !stack->is_cut &&
                              stack->words[stack->count - 2] != FRAME_DROPPED);
    // The interpreter's chain goes on where the native walk gave up, or ended at a fiber's root.
    if (merge->placed < stack->count && status == WALK_BROKEN)
        put(walk, walk->count++, frame_make(FRAME_MARKER, 0, MARKER_BROKEN));
    while (merge->placed < stack->count && (status == WALK_BROKEN || status == WALK_COMPLETE))
        place_next(merge, walk->count);
    uint32_t total = weave(merge, walk);
    walk->count = (uint32_t)min_u64(total, walk->limit);
    bool is_cut = total > walk->limit || (stack->is_cut && status != WALK_PAUSED);
    return is_cut ? WALK_TRUNCATED : status;
}

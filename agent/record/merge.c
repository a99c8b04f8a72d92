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

enum walk_status merge_walk_until(struct merge *merge, struct walk *walk, uintptr_t stop_sp)
{
    for (const frame_t *end; (end = next_run_end(merge));) {
        uintptr_t anchor = frame_address(*end);
        if (!anchor || anchor >= stop_sp)
            break;
        enum walk_status status = walk_until(walk, anchor + 1);
        if (status != WALK_PAUSED)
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

// A search takes a system call for each of the interpreter's threads. So one whose stack is cut
// short, as that of a worker in hand-written assembly always is, is sought ever more rarely.
static bool is_worth_searching(const struct merge *merge, const struct walk *walk,
                               enum walk_status status)
{
    for (uint32_t i = 0; i < walk->count; i++)
        if (frame_module(walk->frames[i]) == merge->interpreter->record.module)
            return true;
    if (status != WALK_BROKEN && status != WALK_TRUNCATED)
        return false;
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

static uint32_t count_evaluators(const struct merge *merge, const struct walk *walk, uint32_t from)
{
    uint32_t count = 0;
    for (uint32_t i = from; i < walk->count; i++)
        count += is_evaluator(merge, walk->frames[i]);
    return count;
}

// The innermost call of the evaluator may be just beginning or ending, and have no frame. So where
// both stacks are whole, they pair up from the root.
static void place_by_counting(struct merge *merge, const struct walk *walk, bool are_whole)
{
    const struct interpreted_stack *stack = &merge->stack;
    uint32_t from = merge->placed ? (uint32_t)frame_address(stack->words[merge->placed - 1]) : 0;
    uint32_t runs = 0, entered = count_evaluators(merge, walk, from);
    for (uint32_t i = merge->placed; i < stack->count; i++)
        runs += is_run_end(stack->words[i]);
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
    return total > walk->limit ? WALK_TRUNCATED : status;
}

// What an interpreter tells of one thread's stack. Signal-safe.
#ifndef INTERPRETERS_STACK_H
#define INTERPRETERS_STACK_H

#include "store/thread.h"

enum thread_posture {
    POSTURE_CALLING,     // the calling thread, which has called the agent
    POSTURE_INTERRUPTED, // the calling thread, whose innermost frame may be half made
    POSTURE_FOREIGN,     // another, which may wake and free anything
};

// A thread's interpreted frames, leaf first, in runs. A run is what one native call of the
// evaluator has under way, and ends with a word of run_end().
struct interpreted_stack {
    struct thread *thread;
    enum thread_posture posture;
    frame_t *words;
    uint32_t count, capacity; // at least 2
    bool is_cut;              // there is more than fits
};

// `anchor` is an address within the evaluator's native frame, or 0 if none is known.
static inline frame_t run_end(uintptr_t anchor)
{
    return frame_make(FRAME_EXACT, 0, anchor);
}

static inline bool is_run_end(frame_t word)
{
    return frame_kind(word) != FRAME_MARKER;
}

// False once the stack is full. Room is left to end the run.
static inline bool interpreted_stack_add(struct interpreted_stack *stack, frame_t frame)
{
    stack->is_cut |= stack->count + 1 >= stack->capacity;
    if (!stack->is_cut)
        stack->words[stack->count++] = frame;
    return !stack->is_cut;
}

// Does nothing for a run without frames.
static inline void interpreted_stack_end_run(struct interpreted_stack *stack, uintptr_t anchor)
{
    if (stack->count && !is_run_end(stack->words[stack->count - 1]))
        stack->words[stack->count++] = run_end(anchor);
}

// Puts the runs in the order of their anchors, for a stack that was read from several chains. Does
// nothing if one has none.
void interpreted_stack_sort(struct interpreted_stack *stack);

#endif

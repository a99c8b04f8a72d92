// What the agent needs to know of an interpreter in the host. Each language fills one of these, and
// has a row in interpreters.c. The functions are signal-safe: they call nothing in the interpreter,
// take none of its locks, check every read and bound every loop.
#ifndef INTERPRETERS_INTERPRETER_H
#define INTERPRETERS_INTERPRETER_H

#include "format/records.h"
#include "store/thread.h"

#include <link.h>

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

struct interpreter {
    struct interpreter_record record;
    const struct link_map *library;
    struct range evaluator; // the code of the native function that runs the language
    // Without `may_search`, looks only where the thread's state was before. False if the thread has
    // none there. Passes on the name that the language has for the thread, too.
    bool (*read_stack)(const struct interpreter *interpreter, struct interpreted_stack *stack,
                       bool may_search);
    // Whether a wait on this condition variable, with this mutex, is one for a global lock.
    bool (*is_global_lock)(const struct interpreter *interpreter, uintptr_t condition,
                           uintptr_t mutex);
    // The pthread_t that holds such a lock, 0 if it is free, and anything else if unknown.
    uintptr_t (*global_lock_holder)(const struct interpreter *interpreter, uintptr_t condition);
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

#endif

// The brackets that an embedder puts around external callbacks and async work. Signal-safe.
#ifndef RECORD_SCOPE_H
#define RECORD_SCOPE_H

#include "store/thread.h"

// The function that holds a scope open.
struct scope_holder {
    struct registers at; // as they were when it opened the scope
    uintptr_t frame_end; // its caller's stack pointer; 0 if that is not known
    unsigned level;      // how many helpers lay between it and the API call
};

// These are for the calling thread. Leaving a scope that was never entered does nothing.
void scope_enter_external(struct thread *thread, struct registers caller, uintptr_t entry);
void scope_leave_external(struct thread *thread);
void scope_enter_async(struct thread *thread, struct registers caller, uint64_t handle);
void scope_leave_async(struct thread *thread);

// The innermost of the scope's functions, from `first_level` on, that the thread at `sp` is still
// in. False if it has left them all.
bool scope_find_holder(const struct scope *scope, unsigned first_level, struct stack_reader *stack,
                       uintptr_t sp, struct scope_holder *ret);
// How many of the thread's open scopes are kept.
unsigned scope_external_count(const struct thread *thread);
// NULL if there is none, or if its handle was not valid.
const struct scope *scope_innermost_async(const struct thread *thread);

#endif

// The threads that the agent has left because a seccomp filter binds them and not the whole
// process. The threads and fork children that they create are bound too. Signal-safe.
#ifndef LIFECYCLE_BOUND_THREADS_H
#define LIFECYCLE_BOUND_THREADS_H

#include <stdbool.h>

// Before a thread that is about to be bound takes its leave.
void bound_threads_expect(void);
// Bars all the agent's calls in this thread. First thing in one that a bound thread has created.
void bound_threads_add_caller(void);
bool bound_threads_include_caller(void);
// If so, a thread of unknown descent may be bound.
bool bound_threads_exist(void);
// First thing in a fork child. Lifts any other bar on its thread.
void bound_threads_after_fork(void);

#endif

// The start and end of threads. Normal context, unless it says otherwise. Every function keeps
// errno, and those for wrappers do nothing where the agent is idle.
#ifndef LIFECYCLE_THREADS_H
#define LIFECYCLE_THREADS_H

#include "store/thread.h"

// At start-up. False if there is no key left to learn of threads' ends with.
bool threads_init(void);
// Signal-safe, in shelter. Follows the calling thread, which has been set up, from now on. Its CPU
// time so far has been accounted for up to `accounted_ns`.
void threads_enlist(struct thread *thread, uint64_t accounted_ns);
// Sets up the calling thread and enlists it.
void threads_begin(struct thread *thread, uint64_t accounted_ns);

// In the creating thread. NULL if the new thread cannot be followed. If it is then not created
// after all, thread_destroy() the result.
struct thread *lifecycle_prepare_thread(uintptr_t routine, size_t stack_size,
                                        struct registers caller);
// First thing in the new thread, which must not use `thread` afterwards.
void lifecycle_begin_thread(struct thread *thread);
// For a thread that libc started and now lends to the host's `routine`.
void lifecycle_adopt_thread(uintptr_t routine);
// For a thread that ends behind libc's back; all others are noticed without a call.
void lifecycle_exit_thread(int exit_status);

#endif

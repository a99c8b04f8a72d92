// The threads of an attached process, by their ids. Most were running before the agent came, so
// each is described from outside, and takes up its struct when it first meets the agent. It keeps
// that until it has ended, across recordings, since nobody else could make it let go. Signal-safe.
#ifndef STORE_FOUND_THREADS_H
#define STORE_FOUND_THREADS_H

#include "os/libc_threads.h"
#include "store/process.h"
#include "store/thread.h"

// The bounds of the one stack that libc does not describe.
void found_threads_init(struct stack_bounds first_stack);
// Makes `current_thread` the calling thread's, and returns it; NULL if it cannot be followed.
struct thread *found_threads_join(void);

// `current_thread`, for code that an attached process's thread may reach before its first tick.
static inline struct thread *calling_thread(void)
{
    struct thread *self = current_thread;
    return self || !process.is_attached || !process_is_active() ? self : found_threads_join();
}

// The rest is under the store lock.
// Adds the thread to the list unless it is there. NULL if there is no room.
struct thread *found_threads_add(const struct libc_thread *found);
bool found_thread_is_alive(const struct thread *thread);
// Destroys one that is not alive.
void found_threads_remove(struct thread *thread);
// In a process that has its parent's list, at any time after the fork.
void found_threads_after_fork(void);

#endif

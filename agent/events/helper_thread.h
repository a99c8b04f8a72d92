// A preloaded agent's one lasting thread, which exists only while wall time is recorded, locks are
// in a process with threads, or SAMPLER_WRITER=thread. It has its own descriptor table and takes no
// signal of the host's. Normal context.
#ifndef EVENTS_HELPER_THREAD_H
#define EVENTS_HELPER_THREAD_H

#include <stdbool.h>

// Call at start-up, before libc's pthread_create symbol leads to the agent's wrapper.
void helper_thread_init(void);
bool helper_thread_is_needed(void);
// Now, or once the host has threads.
bool helper_thread_may_be_needed(void);
// The host has created a thread. True if that is what makes the helper needed.
bool helper_thread_see_new_thread(void);
// Does nothing if it runs already, or is not needed. Also ends a pause.
void helper_thread_start(void);
// Returns once the kernel no longer counts it among the process's threads. False if it was not
// running.
bool helper_thread_stop(void);
// Stops it, and the writer's errands too. Returns whether there is anything to start again.
bool helper_thread_pause(void);
// Call before setuid() or its kin. libc has every thread make that call, and aborts if it fails in
// only some. So a helper with other capabilities than the caller is replaced by one with the same.
void helper_thread_match_caller(void);
// Signal-safe.
void helper_thread_after_fork(void);

#endif

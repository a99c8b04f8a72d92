// The agent's one thread in an attached process. libc does not know of it: after one
// pthread_create(), malloc and stdio would take locks for good. Signal-safe.
#ifndef EVENTS_WATCHER_THREAD_H
#define EVENTS_WATCHER_THREAD_H

#include <stdbool.h>

// Runs `work` on it, in shelter. All signals must be blocked. Returns its id or a negative errno.
long watcher_thread_start(void (*work)(void *));
// With its creator's real-time priority, it would keep the host's threads waiting.
void watcher_thread_make_ordinary(int tid);
// Has the agent detach, before the host does something that it must not be there for. Returns once
// the thread is gone, or after a few seconds. `sampler` then attaches again if it can.
void watcher_thread_dismiss(void);
// The thread that waits for that, or 0.
int watcher_thread_dismisser(void);
bool watcher_thread_is_running(void);
void watcher_thread_after_fork(void);

#endif

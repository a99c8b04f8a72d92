// Accounts for every thread's elapsed time by looking at it from outside, so that no sleep is ever
// interrupted. A blocked thread's stack is read where it stands. A running thread's time is left
// for its own next tick to find a stack for. How much was spent waiting for a CPU comes from the
// kernel's count. Signal-safe, in shelter, under the store lock.
#ifndef EVENTS_WALL_WATCH_H
#define EVENTS_WALL_WATCH_H

#include "store/thread.h"

void wall_watch_add(struct thread *thread);
// Records what is outstanding for the thread, up to now.
void wall_watch_settle(struct thread *thread);
void wall_watch_remove(struct thread *thread);
// Looks at the threads that are due, and returns when to come back. Opens descriptors.
uint64_t wall_watch_poll(void);
// The poller's sleep has lasted this much longer than it asked for. Call before the next poll.
void wall_watch_overslept(uint64_t ns);
// Makes the poller come back now. It waits on this count as a futex. Needs no lock.
extern atomic_uint wall_watch_wakes;
void wall_watch_wake(void);
void wall_watch_after_fork(void);

#endif

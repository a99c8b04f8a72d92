// The agent's one thread, which exists only while wall time is recorded. It has its own descriptor
// table and takes no signal of the host's. Normal context.
#ifndef EVENTS_WALL_THREAD_H
#define EVENTS_WALL_THREAD_H

#include <stdbool.h>

// Does nothing if it runs already, or is not needed.
void wall_thread_start(void);
// Returns once the kernel no longer counts it among the process's threads. False if it was not
// running.
bool wall_thread_stop(void);
// Signal-safe.
void wall_thread_after_fork(void);

#endif

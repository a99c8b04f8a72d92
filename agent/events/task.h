// What /proc tells of another thread of this process. Signal-safe. Opens a descriptor, so it is for
// the agent's own thread alone.
#ifndef EVENTS_TASK_H
#define EVENTS_TASK_H

#include "arch/arch.h"
#include "store/thread.h"

// Returns 1 and sets the pc and sp if the thread is blocked, 0 if it is not, or a negative errno.
int task_read_position(pid_t tid, struct registers *ret);
// Returns 1, 0 or a negative errno likewise. This is allowed after setuid(), unlike the position.
int task_is_blocked(pid_t tid);
bool task_read_name(pid_t tid, char ret[THREAD_NAME_SIZE + 1]);

#endif

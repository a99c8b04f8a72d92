// What /proc tells of another thread of this process. Signal-safe. All but task_own_id() may open a
// descriptor, so they are for the agent's own thread alone.
#ifndef EVENTS_TASK_H
#define EVENTS_TASK_H

#include "arch/arch.h"
#include "store/thread.h"

// The calling thread's id as /proc has it, which the other functions take.
pid_t task_own_id(void);
// The same for any thread of the process.
pid_t task_listed_id(pid_t tid);
// Each returns STATE_RUNNING, STATE_BLOCKED, STATE_STOPPED or a negative errno.
// Sets the pc and sp unless the thread is running.
int task_read_position(pid_t id, struct registers *ret);
// The same, with the first argument of its system call, or 0 outside one.
int task_read_call(pid_t id, struct registers *ret, uintptr_t *ret_first_argument);
// This is allowed after setuid(), unlike the position.
int task_read_state(pid_t id);
// How long it has waited for a CPU, counting only the waits that have ended.
bool task_read_delay(pid_t id, uint64_t *ret);
bool task_read_name(pid_t id, char ret[THREAD_NAME_SIZE + 1]);
// 0 if it cannot be read.
uint64_t task_read_signal_mask(pid_t id);

#endif

// Waits for an interpreter's global lock, which is a condition variable and a flag. Signal-safe,
// and keeps errno.
#ifndef EVENTS_GLOBAL_LOCK_H
#define EVENTS_GLOBAL_LOCK_H

#include "events/contention.h"

// Call before a timed wait on a condition variable. If it is for such a lock, this returns true,
// and global_lock_wake() must follow the wait.
bool global_lock_wait(uintptr_t condition, uintptr_t mutex, struct registers caller);
void global_lock_wake(uintptr_t condition);

#endif

// Records waits for contended locks. Signal-safe, and keeps errno.
#ifndef EVENTS_CONTENTION_H
#define EVENTS_CONTENTION_H

#include "arch/arch.h"

// The calling thread has waited for `lock` from `start` until now.
void contention_record(struct registers caller, const void *lock, uint64_t start);

#endif

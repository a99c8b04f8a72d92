// Records waits for contended locks. Signal-safe, and keeps errno.
#ifndef EVENTS_CONTENTION_H
#define EVENTS_CONTENTION_H

#include "arch/arch.h"

#include <stdatomic.h>

// Apart from the settings, so that the wrappers' usual path reads one byte.
extern __attribute__((visibility("hidden"))) atomic_bool contention_is_recorded;

// The calling thread has waited for `lock` from `start` until now.
void contention_record(struct registers caller, const void *lock, uint64_t start);

#endif

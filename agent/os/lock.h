// A futex lock, taken only in shelter (see shelter.h) and never across a call into the host.
// Signal-safe. A fork child frees one by zeroing it.
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include "os/syscall.h"

#include <linux/futex.h>
#include <stdatomic.h>

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_AWAITED,
};

struct lock {
    atomic_uint state;
};

static inline bool lock_try(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD);
}

static inline void lock_acquire(struct lock *lock)
{
    if (lock_try(lock))
        return;
    while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE)
        sys(futex, &lock->state, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_AWAITED)
        sys(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

static inline void lock_reset(struct lock *lock)
{
    atomic_store(&lock->state, LOCK_FREE);
}

#endif

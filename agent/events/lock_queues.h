// For each lock that threads wait for, the sum of their waiting since it was last released. That is
// what its holder has cost them. Signal-safe and lock-free.
//
// Races can move a few microseconds from one holder to the next, but do no other harm.
//
// Ordering: all is sequentially consistent but for the look that an unlock takes. That is relaxed,
// and publishes nothing: a waiter that it misses has only just come.
#ifndef EVENTS_LOCK_QUEUES_H
#define EVENTS_LOCK_QUEUES_H

#include "store/thread.h"

enum {
    QUEUE_SET_BITS = 11,
    QUEUE_WAYS = 2,
};

struct lock_queue {
    _Alignas(32) _Atomic uintptr_t lock;
    _Atomic uint64_t account; // 0 if nobody waits and nothing is owed
    _Atomic uint64_t released_at;
    _Atomic enum lock_kind kind;
};

// Hidden, so that the wrappers reach it without the GOT.
#pragma GCC visibility push(hidden)
extern struct lock_queue lock_queues[1 << QUEUE_SET_BITS][QUEUE_WAYS];
#pragma GCC visibility pop

static inline struct lock_queue *lock_queue_set(uintptr_t lock)
{
    return lock_queues[lock * 0x9e3779b97f4a7c15ULL >> (64 - QUEUE_SET_BITS)];
}

// The whole cost of an unlock that nobody waits for, in which case this is NULL.
static inline struct lock_queue *lock_queue_find(uintptr_t lock)
{
    struct lock_queue *set = lock_queue_set(lock);
    for (unsigned way = 0; way < QUEUE_WAYS; way++)
        if (__builtin_expect(atomic_load_explicit(&set[way].account, memory_order_relaxed) != 0,
                             0) &&
            atomic_load_explicit(&set[way].lock, memory_order_relaxed) == lock)
            return &set[way];
    return NULL;
}

// NULL if the waiters for other locks have taken its places.
struct lock_queue *lock_queue_join(uintptr_t lock, enum lock_kind kind, uint64_t now);
// The waiter's time up to `until` stays owed.
void lock_queue_leave(struct lock_queue *queue, uint64_t until);
uint64_t lock_queue_owed(const struct lock_queue *queue, uint64_t now);
// For a holder that lets go. Returns what was owed.
uint64_t lock_queue_release(struct lock_queue *queue, uint64_t now);
void lock_queues_after_fork(void);

#endif

// Remembers where each lock was initialised or first taken, which is the only name that one on the
// heap has. Signal-safe and lock-free, and keeps errno.
//
// Ordering: an origin's frames are released by its odd digest, which readers acquire. The ways are
// read relaxed, since they only lead to a digest.
#ifndef EVENTS_LOCK_ORIGINS_H
#define EVENTS_LOCK_ORIGINS_H

#include "arch/arch.h"
#include "format/sample.h"

#include <stdatomic.h>

enum {
    ORIGIN_BUCKET_BITS = 15,
    ORIGIN_WAYS = 8,
    ORIGIN_ID_BITS = 16,
};

// Each way is 0, or a lock's address << ORIGIN_ID_BITS | its origin.
struct origin_bucket {
    _Atomic uint64_t ways[ORIGIN_WAYS];
};

// Hidden, so that the wrappers reach it without the GOT.
#pragma GCC visibility push(hidden)
extern struct origin_bucket *lock_origin_buckets;
#pragma GCC visibility pop

// Neighbours share a bucket, since they are often used together.
static inline struct origin_bucket *lock_origin_bucket(uintptr_t lock)
{
    return &lock_origin_buckets[((lock >> 8) + (lock >> 20) * 0x9e37) % (1 << ORIGIN_BUCKET_BITS)];
}

// If false, call lock_origins_see_use().
static inline bool lock_origin_is_at_hand(uintptr_t lock)
{
    uint64_t first = atomic_load_explicit(&lock_origin_bucket(lock)->ways[0], memory_order_relaxed);
    return __builtin_expect(first >> ORIGIN_ID_BITS == lock, 1);
}

// Normal context, before all the rest. False if there is no memory.
bool lock_origins_init(void);
// Notes the origin of a lock that has none. Only one that `insists` pushes another lock out.
void lock_origins_see_use(uintptr_t lock, struct registers caller, bool insists);
void lock_origins_forget(uintptr_t lock);
// ORIGIN_FRAMES frames that last, or NULL for a global variable and where it is not known.
const frame_t *lock_origin_of(uintptr_t lock);

#endif

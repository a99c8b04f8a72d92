// The sampled allocations that have not been freed, by address. Every free() asks whether its
// address is one, so the usual answer takes one or two loads. Signal-safe.
#ifndef EVENTS_LIVE_SET_H
#define EVENTS_LIVE_SET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LIVE_FILTER_BITS = 15
};

// For each hash, how many addresses in the set have it. A count that reaches the top stays there.
extern _Atomic uint8_t live_filter[1 << LIVE_FILTER_BITS];
extern atomic_bool live_set_is_used;

static inline uint64_t live_hash(uintptr_t address)
{
    return address * 0x9e3779b97f4a7c15ULL;
}

static inline bool live_set_may_hold(const void *address)
{
    return atomic_load_explicit(&live_set_is_used, memory_order_relaxed) &&
           __builtin_expect(
               atomic_load_explicit(
                   &live_filter[live_hash((uintptr_t)address) >> (64 - LIVE_FILTER_BITS)],
                   memory_order_relaxed),
               0);
}

// Adds an address with a nonzero id. Returns the id that it had before, if its free went unseen, or
// `id` itself if there is no memory; else 0.
uint64_t live_set_put(const void *address, uint64_t id);
// Removes an address and returns its id; 0 if it is not in the set.
uint64_t live_set_take(const void *address);
// The parent's allocations stay the parent's to account for.
void live_set_after_fork(void);

#endif

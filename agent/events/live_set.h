// The sampled allocations that have not been freed, by address. Every free() asks whether its
// address is one, so the usual answer takes one or two loads. Signal-safe and lock-free: a call may
// be interrupted, or never finished.
//
// Ordering: an address's id and its count in the filter may be relaxed, since the host itself must
// order a free after its allocation. A way is released when it is emptied and acquired when it is
// claimed, so its next owner's id comes last. A level is published before the count that includes
// it.
#ifndef EVENTS_LIVE_SET_H
#define EVENTS_LIVE_SET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LIVE_FILTER_SIZE = 1 << 16
};

// Hidden, so that the wrappers reach them without the GOT.
#pragma GCC visibility push(hidden)
// How many addresses in the set have each index. A count that reaches the top stays there.
extern _Atomic uint8_t live_filter[LIVE_FILTER_SIZE];
extern atomic_bool live_set_is_used;
#pragma GCC visibility pop

// Not a hash: blocks that are freed together are neighbours, and so share a cache line here.
static inline _Atomic uint8_t *live_filter_counter(uintptr_t address)
{
    return &live_filter[(uint32_t)address / 16 % LIVE_FILTER_SIZE];
}

static inline bool live_set_may_hold(const void *address)
{
    return atomic_load_explicit(&live_set_is_used, memory_order_relaxed) &&
           __builtin_expect(
               atomic_load_explicit(live_filter_counter((uintptr_t)address), memory_order_relaxed),
               0);
}

// Only the owner of an address may put or take it.
// Adds an address with a nonzero id. Returns the id that it had before, if its free went unseen, or
// `id` itself if there is no memory; else 0.
uint64_t live_set_put(const void *address, uint64_t id);
// Removes an address and returns its id; 0 if it is not in the set.
uint64_t live_set_take(const void *address);
// The parent's allocations stay the parent's to account for.
void live_set_after_fork(void);

#endif

// Counts the host's reads of the clock, and times them in laps. Signal-safe, and counting is safe
// even under a thread pointer of the host's own.
//
// Checking that pointer would make a read half as dear again, so the count is found by the address
// of the caller's stack instead. A count that is shared or stale only changes the length of a lap.
#ifndef EVENTS_CLOCK_READS_H
#define EVENTS_CLOCK_READS_H

#include "os/syscall.h"
#include "store/turns.h"

enum {
    COUNTDOWN_BITS = 10,
    // No two threads' stacks are closer than this.
    STACK_GRAIN_BITS = 14,
};

struct countdown {
    _Alignas(64) _Atomic int32_t reads; // a cache line to itself
};

enum clock_reads_mode {
    READS_ARE_EARLY, // until the wrappers have found the real functions
    READS_PASS,
    READS_COUNT,
};

extern _Atomic enum clock_reads_mode clock_reads_mode;
extern struct countdown clock_countdowns[1 << COUNTDOWN_BITS];
// Not in struct thread, which may be gone while a wrapper runs.
extern THREAD_LOCAL struct laps clock_laps;

// Returns the countdown if it has run out, for clock_reads_end_lap(), and else NULL.
WITHOUT_THREAD_POINTER static inline struct countdown *clock_reads_count(const void *stack)
{
    uint32_t hash = (uint32_t)((uintptr_t)stack >> STACK_GRAIN_BITS) * 0x9e3779b1U;
    struct countdown *countdown = &clock_countdowns[hash >> (32 - COUNTDOWN_BITS)];
    int32_t left = atomic_load_explicit(&countdown->reads, memory_order_relaxed) - 1;
    atomic_store_explicit(&countdown->reads, left, memory_order_relaxed);
    return __builtin_expect(left > 0, 1) ? NULL : countdown;
}

void clock_reads_end_lap(struct countdown *countdown);

// In shelter, at each tick of a thread. Counting rests, in all threads, once it has cost this one
// too much, unless one `insists`. Returns whether all reads since its last tick were counted.
bool clock_reads_see_tick(uint64_t now, uint64_t ran_ns, bool insists);

#endif

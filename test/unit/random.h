// Seeded pseudo-random numbers, so that a failing property test fails again.
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stdint.h>

// SplitMix64.
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}

static inline uint32_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint32_t)(random_next(state) % limit);
}

// Every width from 1 to 64 bits is as likely.
static inline uint64_t random_of_any_width(uint64_t *state)
{
    uint64_t value = random_next(state);
    return value >> random_below(state, 64);
}

#endif

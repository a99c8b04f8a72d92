// Hashes for tables in memory. They differ from run to run, so that no file can be made to collide.
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

extern uint64_t hash_seed;

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)(a ^ hash_seed) * (b ^ 0x9e3779b97f4a7c15ULL);
    uint64_t folded = ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93ULL;
    return folded ^ folded >> 32;
}

// Takes one more word into a hash that began with hash_pair(), at half the cost.
static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *data, size_t size);

#endif

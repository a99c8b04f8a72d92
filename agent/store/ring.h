// Carries one thread's samples to the flush, as a cycle of blocks that each stand alone. One
// producer and one consumer at a time, neither of which waits for the other. Signal-safe.
//
// The consumer may take the block that is being filled: it seals it, and the producer moves on.
//
// Ordering: a sample's bytes are released by the change of its block's state, and a new block by
// `head`; the consumer acquires both. Advancing `tail` hands a block back. Where the ring
// overwrites, a copy may race with the producer, and counts only if the consumer then wins `tail`.
#ifndef STORE_RING_H
#define STORE_RING_H

#include "format/block.h"

#include <stdatomic.h>

// What some blocks held. All bookkeeping counts as frees.
struct sample_counts {
    uint64_t samples, frees, cpu_ns;
};

struct ring {
    uint8_t *blocks;
    uint32_t block_size, block_count;
    bool overwrites;       // when full, drop the oldest block instead of refusing
    _Atomic uint64_t head; // the number of the block being filled
    _Atomic uint64_t tail; // the oldest block not yet taken; head + 1 if there is none
    struct block *filling; // block `head`, which saves the producer a division
    struct block_encoder encoder;
};

// The memory to give a ring of about `wanted` bytes, for stacks of up to `max_frames`.
size_t ring_memory_size(size_t wanted, size_t max_frames);
// `memory` has that size, and `last_stack` room for `max_frames`. Neither is touched before use.
void ring_init(struct ring *ring, void *memory, size_t size, frame_t *last_stack, size_t max_frames,
               module_bias_fn *bias_of);
// Forgets all samples. Neither side may be at work.
void ring_clear(struct ring *ring);

// Producer. False if the ring is full. Adds to `overwritten` what it dropped to make room.
bool ring_push(struct ring *ring, const struct sample *sample, struct sample_counts *overwritten);
bool ring_is_half_full(const struct ring *ring);

// Consumer. Copies the oldest block to `ret`, which has room for block_size bytes, and returns its
// size; 0 if the ring is empty. Adds the block to `taken`.
size_t ring_take(struct ring *ring, uint8_t *ret, struct sample_counts *taken);
bool ring_is_empty(const struct ring *ring);
// What is left in a ring whose producer has stopped.
struct sample_counts ring_count_rest(const struct ring *ring);

void sample_counts_add(struct sample_counts *counts, const struct sample *sample);

#endif

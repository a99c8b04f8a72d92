// A thread's running time is gathered from one tick to the next, which is as biased a weight as the
// CPU time between them: see weights.h. So each batch of its ticks shares its time by count. The
// batches are short, because wall time must also stay near the moment when it passed.
#ifndef RECORDING_WALL_BATCH_H
#define RECORDING_WALL_BATCH_H

#include "base/array.h"
#include "recording/amount.h"

struct wall_batch {
    ARRAY(struct wall_entry {
        struct timed_sample sample;
        uint64_t nominal_ns; // 0 for one that keeps its weight
    })
    entries;
    uint32_t ticks;
};

// Returns whether the batch is full.
bool wall_batch_add(struct wall_batch *batch, struct timed_sample sample, uint64_t nominal_ns);
// Gives the entries their final weights. The caller then takes them, and zeroes both counts.
void wall_batch_close(struct wall_batch *batch);

#endif

// What samples weigh, summed and one by one. Both a recording and its profiles count in these.
#ifndef RECORDING_AMOUNT_H
#define RECORDING_AMOUNT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct amount {
    uint64_t weight;  // nanoseconds or bytes
    uint64_t samples; // 0 for [unsampled] time
    double objects;   // of memory: the estimated number of allocations
    double variance;  // of the weight, from sampling; the noise of a sum is the root of their sum
    uint64_t longest_ns; // of the waits among them
};

// The weights of a row's samples add up to the row's. [unsampled] time has entries too.
struct timed_sample {
    uint64_t time_ns; // the time that it stands for ends here
    uint64_t weight;
    union {
        uint64_t allocation_size, waited_ns;
    };
    uint32_t row;
    bool follows_sleep; // its thread is known to have slept since the tick before
    // Private, for wall time: see profile/wall_layout.h.
    bool is_loose, is_earlier_piece;
};

// For the macros of base/array.h.
struct sample_list {
    struct timed_sample *items;
    size_t count, capacity;
};

static inline void amount_add(struct amount *sum, const struct amount *part)
{
    sum->weight += part->weight;
    sum->samples += part->samples;
    sum->objects += part->objects;
    sum->variance += part->variance;
    sum->longest_ns = part->longest_ns > sum->longest_ns ? part->longest_ns : sum->longest_ns;
}

#endif

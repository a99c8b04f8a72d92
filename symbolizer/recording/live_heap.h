// The sampled allocations that have not been freed. A free may be read before its allocation, since
// they can come from the rings of different threads. A zeroed heap is empty.
#ifndef RECORDING_LIVE_HEAP_H
#define RECORDING_LIVE_HEAP_H

#include "base/array.h"
#include "base/map.h"
#include "recording/amount.h"

struct live_allocation {
    struct timed_sample sample;
    uint64_t id;
    uint32_t image;
};

struct live_heap {
    ARRAY(struct live_allocation) allocations;
    struct map places; // an index plus one, or 0 for a free that came first
};

void live_heap_allocate(struct live_heap *heap, uint32_t image, uint64_t id,
                        struct timed_sample sample);
void live_heap_release(struct live_heap *heap, uint32_t image, uint64_t id);
// NULL if it is not there.
struct timed_sample *live_heap_find(const struct live_heap *heap, uint32_t image, uint64_t id);
void live_heap_free(struct live_heap *heap);

#endif

#include "recording/live_heap.h"

void live_heap_allocate(struct live_heap *heap, uint32_t image, uint64_t id,
                        struct timed_sample sample)
{
    const uint64_t *place = map_find(&heap->places, id, image);
    if (!place) {
        array_push(&heap->allocations, ((struct live_allocation){sample, id, image}));
        *map_at(&heap->places, id, image) = heap->allocations.count;
    } else if (*place == 0) {
        map_remove(&heap->places, id, image);
    }
}

void live_heap_release(struct live_heap *heap, uint32_t image, uint64_t id)
{
    uint64_t place = *map_at(&heap->places, id, image);
    if (place == 0)
        return;
    struct live_allocation last = heap->allocations.items[--heap->allocations.count];
    heap->allocations.items[place - 1] = last;
    *map_at(&heap->places, last.id, last.image) = place;
    map_remove(&heap->places, id, image);
}

struct timed_sample *live_heap_find(const struct live_heap *heap, uint32_t image, uint64_t id)
{
    const uint64_t *place = map_find(&heap->places, id, image);
    return place && *place ? &heap->allocations.items[*place - 1].sample : NULL;
}

void live_heap_free(struct live_heap *heap)
{
    array_free(&heap->allocations);
    map_free(&heap->places);
}

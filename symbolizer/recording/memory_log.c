#include "recording/memory_log.h"

#define IS_FREE (1ULL << 63)

static void change_heap(struct memory_log *log, uint32_t image, uint64_t date, uint64_t change)
{
    curve_add(&log->heap, date, change);
    if (image >= log->heap_by_image.count)
        array_extend_to(&log->heap_by_image, (size_t)image + 1);
    log->heap_by_image.items[image] += change;
}

static void add_to_heap(struct memory_log *log, const struct reading *reading, uint64_t date)
{
    const struct sample *sample = reading->sample;
    bool is_free = sample->event == EVENT_FREE;
    if (!is_free)
        change_heap(log, reading->image, date, sample->weight);
    const uint64_t *other = map_find(&log->unmatched, sample->allocation_id, reading->image);
    if (!other) {
        *map_at(&log->unmatched, sample->allocation_id, reading->image) =
            is_free ? date | IS_FREE : sample->weight;
        log->most_blocks = larger(log->most_blocks, log->unmatched.count);
    } else if (is_free != (*other >= IS_FREE)) {
        change_heap(log, reading->image, is_free ? date : larger(date, *other & ~IS_FREE),
                    -(is_free ? *other : sample->weight));
        map_remove(&log->unmatched, sample->allocation_id, reading->image);
    }
}

static void add_mapping(struct memory_log *log, struct tally *tally, struct reader *reader,
                        const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    struct mapping_change change = {
        .time_ns = reading->time_ns,
        .address = sample->metadata >> MAP_CHANGE_BITS,
        .size = sample->allocation_size,
        .id = sample->weight ? sample->allocation_id : 0,
        .image = reading->image,
        .thread = reading->thread,
        .kind = (enum map_change)(sample->metadata & ((1 << MAP_CHANGE_BITS) - 1)),
    };
    // A piece must not weigh more than its sample, whose weight the reader has checked.
    if (change.size > FRAME_ADDRESS_MASK || (change.id && change.size != sample->weight))
        return;
    if (change.id)
        change.row = tally_row(tally, reader, reading, EVENT_MAP);
    array_push(&log->mappings, change);
}

void memory_log_add(struct memory_log *log, struct tally *tally, struct reader *reader,
                    const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    bool is_heap =
        sample->event == EVENT_FREE || (sample->event == EVENT_ALLOC && sample_is_profiled(sample));
    if (!(is_heap ? sample->allocation_id : sample->event == EVENT_MAP) ||
        !tally_wants(tally, reading, EVENT_ALLOC) ||
        !selection_takes_image(tally->selection, tally->catalog, reading->image))
        return;
    struct time_range range = time_range_of(tally->selection, reading->run);
    if (reading->time_ns > range.to_ns)
        return;
    if (is_heap)
        add_to_heap(log, reading, date_within(reading->run, range, reading->time_ns));
    else
        add_mapping(log, tally, reader, reading);
}

void memory_log_free(struct memory_log *log)
{
    array_free(&log->heap.steps);
    array_free(&log->heap_by_image);
    array_free(&log->mappings);
    map_free(&log->unmatched);
    *log = (struct memory_log){0};
}

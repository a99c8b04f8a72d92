#include "recording/memory_log.h"

#define IS_FREE (1ULL << 63)
#define IS_LATE (1ULL << 62) // taken after the range

static void change_heap(struct memory_log *log, uint32_t image, uint64_t date, uint64_t change)
{
    curve_add(&log->heap, date, change);
    if (image >= log->heap_by_image.count)
        array_extend_to(&log->heap_by_image, (size_t)image + 1);
    log->heap_by_image.items[image] += change;
}

// Blocks are matched beyond the range too, since the releases must not depend on it.
static void add_to_heap(struct memory_log *log, const struct reading *reading,
                        struct time_range range)
{
    const struct sample *sample = reading->sample;
    bool is_free = sample->event == EVENT_FREE, is_in_range = reading->time_ns <= range.to_ns;
    if (!is_free && is_in_range)
        change_heap(log, reading->image, date_within(reading->run, range, reading->time_ns),
                    sample->weight);
    const uint64_t *other = map_find(&log->unmatched, sample->allocation_id, reading->image);
    if (!other) {
        *map_at(&log->unmatched, sample->allocation_id, reading->image) =
            is_free ? reading->time_ns | IS_FREE : sample->weight | (is_in_range ? 0 : IS_LATE);
        if (is_in_range)
            log->most_blocks = larger(log->most_blocks, log->unmatched.count);
    } else if (is_free != (*other >= IS_FREE)) {
        uint64_t weight = is_free ? *other & ~IS_LATE : sample->weight;
        uint64_t end_ns = is_free ? reading->time_ns : larger(reading->time_ns, *other & ~IS_FREE);
        if (end_ns <= range.to_ns && !(is_free && *other & IS_LATE))
            change_heap(log, reading->image, date_within(reading->run, range, end_ns), -weight);
        releases_add(&log->releases, reading->image, end_ns, weight);
        map_remove(&log->unmatched, sample->allocation_id, reading->image);
    }
}

static enum map_change change_of(const struct sample *sample)
{
    return (enum map_change)(sample->metadata & ((1 << MAP_CHANGE_BITS) - 1));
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
        .kind = change_of(sample),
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
    if (!is_heap && change_of(sample) == MAP_CHANGE_RELEASE)
        releases_add(&log->releases, reading->image, reading->time_ns, sample->allocation_size);
    if (is_heap)
        add_to_heap(log, reading, range);
    else if (reading->time_ns <= range.to_ns)
        add_mapping(log, tally, reader, reading);
}

void memory_log_free(struct memory_log *log)
{
    array_free(&log->heap.steps);
    array_free(&log->heap_by_image);
    array_free(&log->mappings);
    map_free(&log->unmatched);
    releases_free(&log->releases);
    *log = (struct memory_log){0};
}

#include "profile/snapshots.h"

uint64_t image_memory_end(const struct catalog *catalog, uint32_t index)
{
    const struct image *image = &catalog->images.items[index];
    const struct run *run = catalog_run_of(catalog, index);
    bool has_ended = image->end != IMAGE_UNFINISHED && image->end != IMAGE_STEPPED_ASIDE;
    if (image->next != NO_INDEX)
        return run_time(run, catalog->images.items[image->next].record.timestamp - 1);
    return has_ended ? larger(run_time(run, image->status.timestamp), image->last_sample_ns)
                     : run->end_ns;
}

uint64_t image_leaks_from(const struct recording *recording, uint32_t index)
{
    const struct image *image = &recording->catalog.images.items[index];
    uint64_t run_end_ns = catalog_run_of(&recording->catalog, index)->end_ns;
    bool is_replaced = image->end == IMAGE_REPLACED || image->next != NO_INDEX;
    bool has_left_early =
        recording->is_running && image_memory_end(&recording->catalog, index) < run_end_ns;
    return is_replaced || has_left_early ? UINT64_MAX : run_end_ns;
}

static bool counts_at_end(const struct recording *recording, uint32_t index)
{
    const struct run *run = catalog_run_of(&recording->catalog, index);
    uint64_t to_ns = smaller(time_range_of(recording->selection, run).to_ns, UINT64_MAX - 1);
    return to_ns <= image_memory_end(&recording->catalog, index) ||
           to_ns >= image_leaks_from(recording, index);
}

static struct live_heap take_live(const struct recording *recording)
{
    struct live_heap heap = {0};
    for (size_t i = 0; i < recording->tally.heap.allocations.count; i++) {
        const struct live_allocation *block = &recording->tally.heap.allocations.items[i];
        if (counts_at_end(recording, block->image))
            live_heap_allocate(&heap, block->image, block->id, block->sample);
    }
    return heap;
}

static bool is_before_peak(const struct recording *recording, const struct reading *reading,
                           uint64_t date)
{
    const struct run *run = reading->run;
    uint64_t moment = date - run->start_realtime_ns;
    struct time_range range = time_range_of(recording->selection, run);
    return date >= run->start_realtime_ns && reading->time_ns <= moment &&
           moment >= range.from_ns &&
           moment <= smaller(range.to_ns, image_memory_end(&recording->catalog, reading->image));
}

bool reading_changes_heap(const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    return sample->allocation_id && (sample->event == EVENT_FREE ||
                                     (sample->event == EVENT_ALLOC && sample_is_profiled(sample)));
}

struct timed_sample heap_block_of(struct recording *recording, struct reader *reader,
                                  const struct reading *reading)
{
    return (struct timed_sample){.time_ns = reading->time_ns,
                                 .weight = reading->sample->weight,
                                 .allocation_size = reading->sample->allocation_size,
                                 .row = tally_row(&recording->tally, reader, reading, EVENT_ALLOC)};
}

static struct live_heap take_peak(struct recording *recording, uint64_t date)
{
    struct live_heap heap = {0};
    struct reader *reader = reader_replay(recording->reader, &recording->scales);
    reader->shows_progress = !recording->window_ns;
    for (const struct reading *reading; (reading = reader_next(reader));) {
        if (!reading_changes_heap(reading) || !is_before_peak(recording, reading, date))
            continue;
        uint64_t id = reading->sample->allocation_id;
        if (reading->sample->event == EVENT_FREE)
            live_heap_release(&heap, reading->image, id);
        else
            live_heap_allocate(&heap, reading->image, id,
                               heap_block_of(recording, reader, reading));
    }
    reader_destroy(reader);
    return heap;
}

// With a clock too coarse to tell them apart, an address is given back before it is taken again.
static int compare_changes(const void *left, const void *right)
{
    const struct mapping_change *a = left, *b = right;
    if (a->image != b->image)
        return COMPARE(a->image, b->image);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->id, b->id);
}

size_t sort_mappings(struct recording *recording)
{
    array_sort(&recording->memory.mappings, compare_changes);
    return recording->memory.mappings.count;
}

// All that one call still has is one sample.
static void add_piece(struct live_heap *heap, const struct mapping_piece *piece)
{
    const struct mapping_change *owner = piece->owner;
    live_heap_allocate(heap, owner->image, owner->id,
                       (struct timed_sample){.time_ns = owner->time_ns, .row = owner->row});
    struct timed_sample *sample = live_heap_find(heap, owner->image, owner->id);
    sample->weight += piece->end - piece->start;
    sample->allocation_size = sample->weight;
}

static struct live_heap take_mapped(struct recording *recording)
{
    struct live_heap heap = {0};
    size_t count = sort_mappings(recording);
    const struct mapping_change *changes = recording->memory.mappings.items;
    for (size_t i = 0; i < count;) {
        uint32_t image = changes[i].image;
        uint64_t from_ns =
            time_range_of(recording->selection, catalog_run_of(&recording->catalog, image)).from_ns;
        struct address_space space = {0};
        for (; i < count && changes[i].image == image; i++)
            address_space_apply(&space, &changes[i]);
        struct piece_list pieces = address_space_end(&space);
        for (size_t k = 0; k < pieces.count && counts_at_end(recording, image); k++)
            if (piece_counts(&pieces.items[k]) &&
                (!from_ns || pieces.items[k].owner->time_ns > from_ns))
                add_piece(&heap, &pieces.items[k]);
        array_free(&pieces);
    }
    return heap;
}

struct live_heap snapshot_take(struct recording *recording, enum profile_event event,
                               uint64_t peak_date)
{
    if (event == PROFILE_PEAK)
        return take_peak(recording, peak_date);
    return event == PROFILE_MAPPED ? take_mapped(recording) : take_live(recording);
}

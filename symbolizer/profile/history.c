#include "profile/history.h"

#include "profile/snapshots.h"

#define IS_FREE (1ULL << 63)

// Returns its index plus one.
static size_t add(struct history *history, const struct recording *recording,
                  struct timed_sample sample, uint64_t since_ns)
{
    shares_add(&history->shares, recording, sample);
    array_push(&history->lifetimes, ((struct lifetime){since_ns, UINT64_MAX}));
    return history->lifetimes.count;
}

static void end(struct history *history, size_t place, uint64_t time_ns)
{
    struct lifetime *lifetime = &history->lifetimes.items[place - 1];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place comes only from add()
    lifetime->until_ns = larger(lifetime->since_ns, time_ns);
}

// A free may be read before its block.
static void add_blocks(struct history *history, struct recording *recording)
{
    struct map unmatched = {0}; // by id and image: a block's place, or the time of a free
    struct reader *reader = reader_replay(recording->reader, &recording->scales);
    for (const struct reading *reading; (reading = reader_next(reader));) {
        if (!reading_changes_heap(reading) ||
            reading->time_ns > time_range_of(recording->selection, reading->run).to_ns ||
            !selection_takes_image(recording->selection, &recording->catalog, reading->image))
            continue;
        bool is_free = reading->sample->event == EVENT_FREE;
        uint64_t *other = map_at(&unmatched, reading->sample->allocation_id, reading->image);
        if (*other && is_free == (*other >= IS_FREE))
            continue;
        uint64_t place = is_free ? *other
                                 : add(history, recording,
                                       heap_block_of(recording, reader, reading), reading->time_ns);
        uint64_t freed = is_free ? reading->time_ns | IS_FREE : *other;
        *other = place | freed;
        if (freed && place) {
            end(history, place, freed & ~IS_FREE);
            map_remove(&unmatched, reading->sample->allocation_id, reading->image);
        }
    }
    reader_destroy(reader);
    map_free(&unmatched);
}

// What one call has mapped.
struct holding {
    uint64_t bytes;
    size_t place; // of its latest sample, while that lasts; else 0
};

// Empties the journal of one change. `holdings` go with the recording's changes.
static void follow_journal(struct history *history, const struct recording *recording,
                           struct address_space *space, struct holding *holdings, uint64_t now_ns)
{
    const struct mapping_change *changes = recording->memory.mappings.items;
    for (size_t i = 0; i < space->journal.count; i++)
        holdings[space->journal.items[i].owner - changes].bytes += space->journal.items[i].bytes;
    for (; space->journal.count; space->journal.count--) {
        const struct mapping_change *owner = space->journal.items[space->journal.count - 1].owner;
        struct holding *held = &holdings[owner - changes];
        if (held->bytes ==
            (held->place ? history->shares.samples.items[held->place - 1].weight : 0))
            continue;
        if (held->place)
            end(history, held->place, now_ns);
        struct timed_sample sample = {owner->time_ns, held->bytes, .allocation_size = held->bytes,
                                      .row = owner->row};
        held->place = held->bytes ? add(history, recording, sample, now_ns) : 0;
    }
}

static void add_mappings(struct history *history, struct recording *recording)
{
    size_t count = sort_mappings(recording);
    const struct mapping_change *changes = recording->memory.mappings.items;
    struct holding *holdings = mem_alloc(count, sizeof *holdings);
    for (size_t i = 0; i < count;) {
        struct address_space space = {.keeps_journal = true};
        for (uint32_t image = changes[i].image; i < count && changes[i].image == image; i++) {
            address_space_apply(&space, &changes[i]);
            follow_journal(history, recording, &space, holdings, changes[i].time_ns);
        }
        struct piece_list rest = address_space_end(&space);
        array_free(&rest);
    }
    free(holdings);
}

struct history history_of(struct recording *recording, enum profile_event event)
{
    struct history history = {.shares.selection = recording->selection};
    if (!profile_events[event].is_snapshot)
        shares_gather(&history.shares, recording, recording->selection, event);
    else if (event == PROFILE_MAPPED)
        add_mappings(&history, recording);
    else
        add_blocks(&history, recording);
    return history;
}

void history_free(struct history *history)
{
    shares_free(&history->shares);
    array_free(&history->lifetimes);
}

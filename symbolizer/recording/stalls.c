#include "recording/stalls.h"

// A wait of more than ten years is damage.
#define LONGEST_WAIT_NS (3650ULL * 86400 * 1000000000)

void stalls_add(struct stalls *stalls, struct tally *tally, struct reader *reader,
                const struct reading *reading)
{
    const struct sample *sample = reading->sample;
    if (sample->event != EVENT_STALL || sample->waited_ns > LONGEST_WAIT_NS)
        return;
    bool is_holder = sample->stall & STALL_OF_HOLDER;
    uint64_t *slot = is_holder ? map_at(&stalls->by_lock, sample->metadata, reading->image)
                               : map_at(&stalls->by_thread, reading->thread, 0);
    if (*slot == 0) {
        array_push(&stalls->all, (struct stall){0});
        *slot = stalls->all.count;
    }
    struct stall *stall = &stalls->all.items[*slot - 1];
    if (reading->time_ns < stall->sample.time_ns)
        return;
    // Several readers of one lock come as several samples of one moment.
    if (reading->time_ns > stall->sample.time_ns)
        stall->holders.count = 0;
    if (sample->stall >> STALL_HOLDER_SHIFT)
        array_push(&stall->holders, (uint32_t)(sample->stall >> STALL_HOLDER_SHIFT));
    stall->sample = (struct timed_sample){
        .time_ns = reading->time_ns,
        .weight = sample->waited_ns,
        .waited_ns = sample->waited_ns,
        .row = tally_row(tally, reader, reading, is_holder ? EVENT_HELD : EVENT_LOCK)};
    stall->image = reading->image;
    stall->thread = reading->thread;
    stall->address = sample->metadata;
    stall->flags = sample->stall & ((1 << STALL_HOLDER_SHIFT) - 1);
}

void stalls_free(struct stalls *stalls)
{
    for (size_t i = 0; i < stalls->all.count; i++)
        array_free(&stalls->all.items[i].holders);
    array_free(&stalls->all);
    map_free(&stalls->by_thread);
    map_free(&stalls->by_lock);
}

// A futex that nobody has woken shows what it is only by the names that Rust's library has for
// waiting: lock_contended, read_contended and write_contended.
static bool is_in_rust_lock(const struct stall *stall, const struct tally *tally)
{
    enum {
        INNERMOST_SITES = 3
    };
    struct id_list sites = {0};
    bool is_found = false;
    stack_tree_list(&tally->stacks.tree, tally_key(tally, stall->sample.row)->stack, &sites);
    for (size_t i = 0; i < sites.count && i < INNERMOST_SITES; i++) {
        if (!tally->catalog->sites.items[sites.items[i]].module)
            continue;
        struct symbol_chain chain = catalog_resolve(tally->catalog, sites.items[i]);
        for (uint32_t k = 0; k < chain.count; k++)
            is_found |= text_ends_with(chain.frames[k].function->short_name, "_contended");
    }
    array_free(&sites);
    return is_found;
}

bool stall_goes_on(const struct stall *stall, const struct tally *tally)
{
    return !(stall->flags & (STALL_HAS_ENDED | STALL_OF_HOLDER)) &&
           (!(stall->flags & STALL_IS_UNPROVEN) || is_in_rust_lock(stall, tally));
}

const struct stall *stalls_holder_of(const struct stalls *stalls, const struct stall *wait)
{
    const uint64_t *slot = map_find(&stalls->by_lock, wait->address, wait->image);
    return slot ? &stalls->all.items[*slot - 1] : NULL;
}

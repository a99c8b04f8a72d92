#include "profile/shares.h"

#include "base/units.h"
#include "profile/snapshots.h"
#include "profile/wall_layout.h"

static bool belongs_to(const struct tally_key *key, enum sample_event event)
{
    return key->event == event || (event == EVENT_CPU && key->event >= EVENT_UNSAMPLED);
}

void shares_add(struct shares *shares, const struct recording *recording,
                struct timed_sample sample)
{
    array_extend_to(&shares->amounts, (size_t)sample.row + 1);
    tally_count(&recording->tally, &sample, &shares->amounts.items[sample.row]);
    if (recording->needs.samples)
        array_push(&shares->samples, sample);
}

static void add_if_in_range(struct shares *shares, const struct recording *recording,
                            struct timed_sample sample)
{
    const struct tally *tally = &recording->tally;
    const struct run *run = catalog_run_of(&recording->catalog, tally_image(tally, sample.row));
    if (time_range_clip(recording_range_of(recording, shares->selection, run),
                        tally_key(tally, sample.row)->event, &sample))
        shares_add(shares, recording, sample);
}

static void add_recorded(struct shares *shares, const struct recording *recording,
                         enum sample_event event)
{
    const struct tally *tally = &recording->tally;
    if (event == EVENT_WALL && tally->keeps_wall_samples) {
        struct sample_list pieces = wall_lay_out(tally);
        for (size_t i = 0; i < pieces.count; i++)
            add_if_in_range(shares, recording, pieces.items[i]);
        array_free(&pieces);
        return;
    }
    if (tally->needs.samples) {
        for (size_t i = 0; i < tally->samples.count; i++)
            if (belongs_to(tally_key(tally, tally->samples.items[i].row), event))
                add_if_in_range(shares, recording, tally->samples.items[i]);
        return;
    }
    for (uint32_t row = 0; row < tally->amounts.count; row++)
        if (belongs_to(tally_key(tally, row), event))
            shares->amounts.items[row] = tally->amounts.items[row];
}

static void add_stackless(struct shares *shares, struct recording *recording, uint32_t image,
                          uint64_t timestamp, uint64_t cpu_ns)
{
    if (cpu_ns == 0)
        return;
    struct timed_sample sample = {
        .time_ns = run_time(catalog_run_of(&recording->catalog, image), timestamp),
        .weight = cpu_ns,
        .row = tally_unsampled_row(&recording->tally, image),
    };
    add_if_in_range(shares, recording, sample);
}

static void add_starts_and_ends(struct shares *shares, struct recording *recording)
{
    for (uint32_t i = 0; i < recording->catalog.images.count; i++) {
        const struct image *image = &recording->catalog.images.items[i];
        if (!(image->record.events & 1 << EVENT_CPU))
            continue;
        add_stackless(shares, recording, i, image->record.timestamp, image->startup_ns);
        add_stackless(shares, recording, i, image->status.timestamp, image->exit_ns);
    }
}

static void scale_rows(struct shares *shares, const struct tally *tally, struct scales *scales)
{
    scales_restart(scales);
    for (uint32_t row = 0; row < shares->amounts.count; row++) {
        const struct tally_key *key = tally_key(tally, row);
        struct amount *amount = &shares->amounts.items[row];
        if (key->event == EVENT_UNCOVERED &&
            tally->catalog->routines.items[key->details[0]].has_cpu_samples)
            amount->weight = 0;
        if (key->event != EVENT_CPU || amount->weight == 0 || tally->is_replay)
            continue;
        uint64_t weight = scales_apply(scales, key->thread, key->pool, amount->weight);
        double scale = share_of(weight, amount->weight);
        amount->weight = weight;
        amount->variance *= scale * scale;
    }
}

// Makes the samples of each row add up to its new weight.
static void reweigh_samples(struct shares *shares)
{
    struct divider *dividers = mem_alloc(shares->amounts.count, sizeof *dividers);
    for (size_t i = 0; i < shares->samples.count; i++) {
        struct timed_sample *sample = &shares->samples.items[i];
        dividers[sample->row].total = shares->amounts.items[sample->row].weight;
        dividers[sample->row].parts += sample->weight;
    }
    for (size_t i = 0; i < shares->samples.count; i++) {
        struct timed_sample *sample = &shares->samples.items[i];
        sample->weight = divider_take(&dividers[sample->row], sample->weight);
    }
    free(dividers);
}

static void add_unfinished_waits(struct shares *shares, const struct recording *recording,
                                 bool by_holder)
{
    const struct stalls *stalls = &recording->stalls;
    bool *is_added = mem_alloc(stalls->all.count, sizeof *is_added);
    for (size_t i = 0; i < stalls->all.count; i++) {
        const struct stall *stall = &stalls->all.items[i];
        if (!stall_goes_on(stall, &recording->tally))
            continue;
        stall = by_holder ? stalls_holder_of(stalls, stall) : stall;
        if (!stall || is_added[stall - stalls->all.items])
            continue;
        is_added[stall - stalls->all.items] = true;
        add_if_in_range(shares, recording, stall->sample);
    }
    free(is_added);
}

// Between a release and the next thread's waking, nobody holds a lock. That time has no stack, and
// goes to the lock's holders by their shares.
static void share_handovers(struct shares *shares, const struct tally *tally)
{
    struct divider *by_lock = mem_alloc(tally->catalog->locks.keys.count + 1, sizeof *by_lock);
    for (uint32_t row = 0; row < shares->amounts.count; row++) {
        const struct tally_key *key = tally_key(tally, row);
        uint64_t weight = shares->amounts.items[row].weight;
        if (key->event == EVENT_HELD) {
            by_lock[key->details[0]].total += weight;
            by_lock[key->details[0]].parts += key->stack ? weight : 0;
        }
    }
    for (uint32_t row = 0; row < shares->amounts.count; row++) {
        const struct tally_key *key = tally_key(tally, row);
        struct amount *amount = &shares->amounts.items[row];
        if (key->event != EVENT_HELD || by_lock[key->details[0]].parts == 0)
            continue;
        if (key->stack)
            amount->weight = divider_take(&by_lock[key->details[0]], amount->weight);
        else
            *amount = (struct amount){0};
    }
    free(by_lock);
    reweigh_samples(shares);
}

void shares_gather(struct shares *shares, struct recording *recording,
                   const struct selection *selection, enum profile_event event)
{
    const struct tally *tally = &recording->tally;
    *shares = (struct shares){.selection = selection};
    array_extend_to(&shares->amounts, tally->amounts.count);
    add_recorded(shares, recording, profile_events[event].source);
    if (event == PROFILE_LOCK || event == PROFILE_HELD)
        add_unfinished_waits(shares, recording, event == PROFILE_HELD);
    if (event != PROFILE_CPU)
        return;
    add_starts_and_ends(shares, recording);
    scale_rows(shares, tally, &recording->scales);
    reweigh_samples(shares);
}

void shares_compute(struct shares *shares, struct recording *recording,
                    const struct selection *selection, enum profile_event event, uint64_t peak_date)
{
    if (!profile_events[event].is_snapshot) {
        shares_gather(shares, recording, selection, event);
        if (event == PROFILE_HELD)
            share_handovers(shares, &recording->tally);
        return;
    }
    *shares = (struct shares){.selection = selection};
    struct live_heap heap = snapshot_take(recording, event, peak_date);
    for (size_t i = 0; i < heap.allocations.count; i++)
        shares_add(shares, recording, heap.allocations.items[i].sample);
    live_heap_free(&heap);
}

void shares_free(struct shares *shares)
{
    array_free(&shares->amounts);
    array_free(&shares->samples);
}

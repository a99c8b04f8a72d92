#include "profile/shares.h"

// Divides a total in proportion to parts that come one by one, with no remainder lost.
struct divider {
    uint64_t total, parts; // what is left of each
};

// The time of one start routine that is to be divided anew.
struct pool {
    uint64_t uncovered_ns;
    uint64_t first_samples, first_weight, other_weight;
    struct divider divider;
};

static uint64_t take_share(struct divider *divider, uint64_t part)
{
    uint64_t share = part >= divider->parts
                         ? divider->total
                         : (uint64_t)((__uint128_t)divider->total * part / divider->parts);
    divider->total -= share;
    divider->parts = excess(divider->parts, part);
    return share;
}

static bool belongs_to(const struct tally_key *key, enum sample_event event)
{
    return key->event == event || (event == EVENT_CPU && key->event >= EVENT_UNSAMPLED);
}

static void add_sample(struct shares *shares, const struct recording *recording,
                       struct profile_sample sample)
{
    array_extend_to(&shares->amounts, (size_t)sample.row + 1);
    tally_count(&recording->tally, &sample, &shares->amounts.items[sample.row]);
    if (recording->keep_samples)
        array_push(&shares->samples, sample);
}

static void add_if_in_range(struct shares *shares, const struct recording *recording,
                            struct profile_sample sample)
{
    const struct tally *tally = &recording->tally;
    const struct run *run = catalog_run_of(&recording->catalog, tally_image(tally, sample.row));
    if (time_range_clip(recording_range(recording, run), tally_key(tally, sample.row)->event,
                        &sample))
        add_sample(shares, recording, sample);
}

static void add_recorded(struct shares *shares, const struct recording *recording,
                         enum sample_event event)
{
    const struct tally *tally = &recording->tally;
    if (tally->keeps_samples) {
        for (size_t i = 0; i < tally->samples.count; i++)
            if (belongs_to(tally_key(tally, tally->samples.items[i].row), event))
                add_if_in_range(shares, recording, tally->samples.items[i]);
        return;
    }
    for (uint32_t row = 0; row < tally->amounts.count; row++)
        if (belongs_to(tally_key(tally, row), event))
            shares->amounts.items[row] = tally->amounts.items[row];
}

static void add_startups(struct shares *shares, struct recording *recording)
{
    const struct catalog *catalog = &recording->catalog;
    for (uint32_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        if (image->startup_ns == 0 || !(image->record.events & 1 << EVENT_CPU))
            continue;
        struct profile_sample sample = {
            .time_ns = run_time(catalog_run_of(catalog, i), image->record.timestamp),
            .weight = image->startup_ns,
            .row = tally_unsampled_row(&recording->tally, i),
        };
        add_if_in_range(shares, recording, sample);
    }
}

// NULL for a row that takes no part in any pool.
static struct pool *pool_of(struct pool *pools, const struct tally *tally, uint32_t row)
{
    const struct tally_key *key = tally_key(tally, row);
    if (key->event == EVENT_UNCOVERED)
        return &pools[key->detail];
    return key->event == EVENT_CPU ? &pools[tally->catalog->threads.items[key->thread].routine]
                                   : NULL;
}

static bool is_first(const struct tally_key *key)
{
    return key->event == EVENT_CPU && key->flags & SAMPLE_FIRST_IN_THREAD;
}

static void fill_pool(struct pool *pool, const struct tally_key *key,
                      const struct profile_amount *amount)
{
    if (key->event == EVENT_UNCOVERED) {
        pool->uncovered_ns += amount->weight;
    } else if (is_first(key)) {
        pool->first_samples += amount->samples;
        pool->first_weight += amount->weight;
    } else {
        pool->other_weight += amount->weight;
    }
    pool->divider =
        pool->first_samples
            ? (struct divider){pool->uncovered_ns + pool->first_weight, pool->first_samples}
            : (struct divider){pool->uncovered_ns + pool->other_weight, pool->other_weight};
}

// A first sample's own weight only tells how early in its thread it fell, so first samples get
// equal shares.
static void draw_from_pool(struct pool *pool, const struct tally_key *key,
                           struct profile_amount *amount)
{
    if (key->event == EVENT_UNCOVERED) {
        if (pool->first_samples || pool->other_weight)
            amount->weight = 0;
    } else if (is_first(key) && amount->samples) {
        amount->weight = take_share(&pool->divider, amount->samples);
        amount->variance =
            (double)amount->weight * (double)amount->weight / (double)amount->samples;
    } else if (pool->first_samples == 0 && amount->weight) {
        uint64_t weight = take_share(&pool->divider, amount->weight);
        double scale = (double)weight / (double)amount->weight;
        amount->weight = weight;
        amount->variance *= scale * scale;
    }
}

static void spread_uncovered(struct shares *shares, const struct tally *tally)
{
    struct pool *pools = mem_alloc(tally->catalog->routines.count, sizeof *pools), *pool;
    for (uint32_t row = 0; row < shares->amounts.count; row++)
        if ((pool = pool_of(pools, tally, row)))
            fill_pool(pool, tally_key(tally, row), &shares->amounts.items[row]);
    for (uint32_t row = 0; row < shares->amounts.count; row++)
        if ((pool = pool_of(pools, tally, row)))
            draw_from_pool(pool, tally_key(tally, row), &shares->amounts.items[row]);
    free(pools);
}

// Makes the samples of each row add up to its new weight.
static void reweigh_samples(struct shares *shares, const struct tally *tally)
{
    struct divider *dividers = mem_alloc(shares->amounts.count, sizeof *dividers);
    for (size_t i = 0; i < shares->samples.count; i++) {
        struct profile_sample *sample = &shares->samples.items[i];
        if (is_first(tally_key(tally, sample->row)))
            sample->weight = 1;
        dividers[sample->row].total = shares->amounts.items[sample->row].weight;
        dividers[sample->row].parts += sample->weight;
    }
    for (size_t i = 0; i < shares->samples.count; i++) {
        struct profile_sample *sample = &shares->samples.items[i];
        sample->weight = take_share(&dividers[sample->row], sample->weight);
    }
    free(dividers);
}

void shares_compute(struct shares *shares, struct recording *recording, enum profile_event event)
{
    const struct tally *tally = &recording->tally;
    *shares = (struct shares){0};
    array_extend_to(&shares->amounts, tally->amounts.count);
    if (event == PROFILE_LIVE) {
        for (size_t i = 0; i < tally->heap.allocations.count; i++)
            add_sample(shares, recording, tally->heap.allocations.items[i].sample);
        return;
    }
    add_recorded(shares, recording, source_event(event));
    if (event != PROFILE_CPU)
        return;
    add_startups(shares, recording);
    spread_uncovered(shares, tally);
    reweigh_samples(shares, tally);
}

void shares_free(struct shares *shares)
{
    array_free(&shares->amounts);
    array_free(&shares->samples);
}

// Holds the rate of the CPU samples against the one that their own processes asked for.
#include "health/parts.h"

#include <inttypes.h>

#define BAD_RATE 0.8

enum {
    FEWEST_SAMPLES_FOR_RATE = 10
};

struct rate_setup {
    uint64_t requested_hz, tick_hz;
    uint64_t has_used_perf; // in their run
};

// The processes that have one setup.
struct rate_group {
    struct rate_setup setup;
    uint64_t samples, cpu_ns;
};

struct rate_groups {
    struct rate_group *items;
    size_t count, capacity;
};

static struct rate_groups group_by_setup(const struct catalog *catalog)
{
    struct rate_groups groups = {0};
    struct interner setups = {0};
    bool *has_used_perf = mem_alloc(catalog->runs.count, sizeof *has_used_perf);
    const struct image *images = catalog->images.items;
    for (size_t i = 0; i < catalog->images.count; i++)
        has_used_perf[images[i].run] |= (images[i].status.timer_sources & TIMER_SOURCE_PERF) != 0;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &images[i];
        if (!image->cpu_samples || !image->record.requested_hz)
            continue;
        struct rate_setup setup = {image->record.requested_hz, image->record.tick_hz, false};
        // Up to the tick's rate, perf only stands in for it.
        setup.has_used_perf = setup.requested_hz > setup.tick_hz && has_used_perf[image->run];
        uint32_t index = intern(&setups, &setup, sizeof setup);
        array_extend_to(&groups, (size_t)index + 1);
        groups.items[index].setup = setup;
        groups.items[index].samples += image->cpu_samples;
        groups.items[index].cpu_ns += image->cpu_samples_ns;
    }
    free(has_used_perf);
    interner_free(&setups);
    return groups;
}

static bool needs_perf(struct rate_setup setup)
{
    return setup.requested_hz > setup.tick_hz && !setup.has_used_perf;
}

static void explain(const struct diagnosis *d, struct rate_setup setup, uint64_t effective_hz,
                    bool is_of_all)
{
    diagnosis_add(
        d, needs_perf(setup) ? d->warnings : d->notes,
        "The rate was %" PRIu64 " Hz%s, not the %" PRIu64
        " Hz asked for: %s. The total is still right.",
        effective_hz, is_of_all ? "" : " in some processes", setup.requested_hz,
        needs_perf(setup)     ? "more than the kernel's tick takes perf_event, which was not used; "
                                "see " PERF_SETTINGS
        : setup.has_used_perf ? "time in the kernel and a thread's first milliseconds are "
                                "sampled only at the tick, and slow samples are spaced out"
                              : "a long system call gives only one sample, and threads can run "
                                "between the kernel's ticks");
}

void diagnose_rate(const struct diagnosis *d)
{
    if (d->profile->event != PROFILE_CPU)
        return;
    struct rate_groups groups = group_by_setup(&d->recording->catalog);
    const struct rate_group *worst = NULL;
    uint64_t worst_hz = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const struct rate_group *group = &groups.items[i];
        uint64_t hz =
            groups.count == 1 ? d->run->effective_hz : rate_of(group->samples, group->cpu_ns);
        if (group->samples >= FEWEST_SAMPLES_FOR_RATE &&
            share_of(hz, group->setup.requested_hz) < BAD_RATE &&
            (!worst || (needs_perf(group->setup) && !needs_perf(worst->setup)))) {
            worst = group;
            worst_hz = hz;
        }
    }
    if (worst)
        explain(d, worst->setup, worst_hz, groups.count == 1);
    array_free(&groups);
}

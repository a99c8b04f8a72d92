#include "health/parts.h"

#include <math.h>

#define MIB (1ULL << 20)
// A gap is large from this size on, where the one figure is also so many times the other.
#define LEAST_GAP (16 * MIB)
#define LARGE_RATIO 1.5
#define ROUGH_SHARE 0.10

enum {
    GAP_DEVIATIONS = 4,
    // What the agent keeps for each block that it watches, and about what malloc adds to one.
    OWN_BYTES_PER_BLOCK = 64,
    SMALL_OBJECT = 64,
    // Memory of so many sampling intervals would have had a sample.
    SURE_INTERVALS = 16,
};

static bool is_far_above(const struct diagnosis *d, uint64_t high, uint64_t low)
{
    double noise =
        sqrt((double)d->profile->memory.heap.peak * (double)d->settings.alloc_interval.most);
    return (double)high >= LARGE_RATIO * (double)low &&
           (double)(high - low) >= LEAST_GAP + GAP_DEVIATIONS * noise;
}

static uint64_t hosts_anonymous_peak(const struct diagnosis *d)
{
    return excess(d->profile->memory.anonymous.peak,
                  d->recording->memory.most_blocks * OWN_BYTES_PER_BLOCK);
}

static const char *cause_of_unexplained(const struct diagnosis *d)
{
    const struct amount *total = &d->profile->total;
    if (d->run->paused_cpu_ns)
        return "What was allocated while sampling was paused is not seen";
    if (d->profile->event != PROFILE_MAPPED &&
        (double)total->weight < SMALL_OBJECT * total->objects &&
        d->profile->memory.explained.peak >= hosts_anonymous_peak(d) / 8)
        return "The objects are small, so much of that is probably what the allocator adds to each";
    return "It came by a way that the agent does not see: static arrays, thread stacks, an "
           "allocator that "
           "makes its own system calls, or freed memory that the allocator keeps";
}

static void warn_of_untouched(const struct diagnosis *d)
{
    const struct memory_use *use = &d->profile->memory;
    struct quantity explained = format_bytes(use->explained.peak),
                    resident = format_bytes(use->resident.peak);
    if (is_far_above(d, use->explained.peak, use->ceiling.peak))
        diagnosis_add(
            d, d->warnings,
            "The heap and the mappings came to %s, but the kernel counted at most %s as "
            "resident. Most likely the rest was asked for and never touched, and took no memory%s.",
            explained.text, resident.text,
            is_attached(d) ? ", or was freed in a way that an attached agent does not see" : "");
    else
        diagnosis_add(d, d->warnings,
                      "The heap and the mappings came to %s, but at most %s was seen to be "
                      "resident. The rest was either never touched, or resident only between two "
                      "looks at the kernel's count%s.",
                      explained.text, resident.text,
                      is_attached(d) ? ", or freed in a way that an attached agent does not see"
                                     : "");
}

static void compare_with_kernel(const struct diagnosis *d)
{
    const struct memory_use *use = &d->profile->memory;
    uint64_t explained = use->explained.peak, anonymous = hosts_anonymous_peak(d);
    if (is_far_above(d, anonymous, explained))
        diagnosis_add(
            d, d->warnings,
            "The kernel counted up to %s of private resident memory, but the heap and the "
            "mappings explain only %s. %s.",
            format_bytes(anonymous).text, format_bytes(explained).text, cause_of_unexplained(d));
    else if (is_far_above(d, explained, use->resident.peak) &&
             is_far_above(d, explained, anonymous))
        warn_of_untouched(d);
    if (is_far_above(d, use->resident.peak, use->anonymous.peak))
        diagnosis_add(d, d->notes,
                      "About %s of the resident memory is code, mapped files and shared memory, "
                      "which no event shows.",
                      format_bytes(use->resident.peak - use->anonymous.peak).text);
    if (d->profile->event == PROFILE_LIVE && !is_far_above(d, anonymous, explained) &&
        is_far_above(d, smaller(use->anonymous.last, anonymous), use->explained.last))
        diagnosis_add(
            d, d->notes,
            "At the end %s was still resident, though only %s was in use. The allocator has "
            "kept memory that was freed; '--event peak' shows what it was for.",
            format_bytes(use->resident.last).text, format_bytes(use->explained.last).text);
}

static void point_to_mappings(const struct diagnosis *d)
{
    const struct memory_use *use = &d->profile->memory;
    if (use->mapped.peak >= LEAST_GAP && use->mapped.peak > use->heap.peak)
        diagnosis_add(
            d, d->warnings,
            "The heap is the smaller part: it had up to %s, and the program took up to %s with "
            "mmap, as one with an allocator of its own does. '--event mapped' shows where.",
            format_bytes(use->heap.peak).text, format_bytes(use->mapped.peak).text);
}

static void diagnose_unwatched(const struct diagnosis *d)
{
    const struct status_record *status = &d->run->status;
    const struct catalog *catalog = &d->recording->catalog;
    uint64_t inherited = 0;
    if (status->early_heap_bytes >= MIB)
        diagnosis_add(
            d, d->warnings,
            "%s was allocated at start-up, before the agent could see it, and is missing.",
            format_bytes(status->early_heap_bytes).text);
    if (status->destroyed_heaps && profile_events[d->profile->event].is_snapshot)
        diagnosis_add(d, d->warnings,
                      "The live heap is unreliable: the program had its allocator destroy %s whole "
                      "heap%s, whose blocks still show as live.",
                      format_count(status->destroyed_heaps).text, plural(status->destroyed_heaps));
    for (size_t i = 0; i < catalog->images.count; i++)
        if (catalog->images.items[i].record.flags & PROCESS_FORKED &&
            catalog->images.items[i].end != IMAGE_REPLACED)
            inherited = larger(inherited,
                               bytes_of_kib(catalog->images.items[i].status.first_anonymous_kib));
    if (inherited >= LEAST_GAP)
        diagnosis_add(d, d->notes,
                      "Fork children began with up to %s of their parents' memory, which counts "
                      "only for the parents.",
                      format_bytes(inherited).text);
}

static void diagnose_lost_records(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    const char *what = d->profile->event == PROFILE_MAPPED ? "mapped memory" : "live heap";
    if (run->lost_frees)
        diagnosis_add(d, d->warnings,
                      "The %s is unreliable: the records of %s free%s were lost, so freed "
                      "memory may show as live. Raise SAMPLER_BUFFER or SAMPLER_ALLOC_INTERVAL.",
                      what, format_count(run->lost_frees).text, plural(run->lost_frees));
    else if (run->damaged_chunks)
        diagnosis_add(d, d->warnings,
                      "The %s is unreliable: the damaged chunks may have held frees.", what);
    for (size_t i = 0; i < d->recording->catalog.images.count; i++) {
        const struct image *image = &d->recording->catalog.images.items[i];
        if (image->has_record && !image->has_beginning) {
            diagnosis_add(d, d->notes, "The %s lacks what was allocated before these files begin.",
                          what);
            break;
        }
    }
}

void diagnose_memory(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    if (!profile_event_is_bytes(profile->event))
        return;
    if (profile_events[profile->event].is_snapshot)
        diagnose_lost_records(d);
    diagnose_unwatched(d);
    if (profile->event != PROFILE_MAPPED)
        point_to_mappings(d);
    if (profile->memory.has_resident)
        compare_with_kernel(d);
    else if (profile->memory.has_mappings && d->recording->catalog.resident_readings.count == 0 &&
             d->run->status.timestamp)
        diagnosis_add(
            d, d->notes,
            "The resident size could not be read from /proc, so these figures are unchecked.");
    if (profile->event == PROFILE_PEAK &&
        sqrt(profile->total.variance) > ROUGH_SHARE * (double)profile->total.weight)
        diagnosis_add(
            d, d->notes,
            "With %s sample%s, the peak and its moment are rough. Lower SAMPLER_ALLOC_INTERVAL.",
            format_count(profile->total.samples).text, plural(profile->total.samples));
}

const char *why_no_memory(const struct diagnosis *d)
{
    const struct memory_use *use = &d->profile->memory;
    if (d->profile->event == PROFILE_MAPPED)
        return "the program mapped no private memory itself";
    if (d->profile->period == 1)
        return "nothing was allocated through the malloc or new of a shared library";
    if (use->has_resident &&
        use->anonymous.peak + use->mapped.peak <= SURE_INTERVALS * d->profile->period)
        return "the program allocated too little through the malloc or new of a shared library. "
               "Lower SAMPLER_ALLOC_INTERVAL";
    if (!use->has_resident)
        return "no allocation through the malloc or new of a shared library was picked. Either "
               "there were few, or the program has an allocator of its own";
    return "the program's memory did not come through the malloc or new of a shared library";
}

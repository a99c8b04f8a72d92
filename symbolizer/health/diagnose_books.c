#include "health/parts.h"

#include <inttypes.h>

#define BAD_MISSING_CPU 0.05
#define NOTABLE_START_AND_END 0.10
#define NOTABLE_SYSTEM_TIME 0.30
#define NOTABLE_THROTTLING 0.05
// What the kernel and libc may take to end a thread, after its last record.
#define THREAD_EXIT_NS (200 * NS_PER_US)

enum {
    MAX_PROGRAMS_NAMED = 3
};

static const char *describe_obstacle(uint64_t obstacle)
{
    switch (obstacle) {
    case OBSTACLE_STATIC:
        return "statically linked";
    case OBSTACLE_FOREIGN:
        return "built for another libc or CPU";
    case OBSTACLE_PRIVILEGED:
        return "setuid, setgid or with file capabilities";
    case OBSTACLE_NO_PRELOAD:
        return "started without LD_PRELOAD";
    case OBSTACLE_OTHER_RUN:
        return "started without this run's SAMPLER_RUN";
    default:
        return "unable to load the agent";
    }
}

// A launch is only a forecast: a packed program looks static, and then joins the run.
static struct map find_joined_pids(const struct catalog *catalog)
{
    struct map joined = {0};
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        if (!(image->record.flags & PROCESS_FORKED))
            *map_at(&joined, image->record.pid, image->run) = i;
    }
    return joined;
}

static bool has_joined(const struct catalog *catalog, const struct map *joined,
                       const struct launch *launch)
{
    const struct image *launcher = &catalog->images.items[launch->image];
    const uint64_t *latest = map_find(joined, launch->pid, launcher->run);
    return latest && *latest != launch->image &&
           catalog->images.items[*latest].record.timestamp > launcher->record.timestamp;
}

// "/bin/x (statically linked), /bin/y (...) and 2 other programs", or NULL.
static const char *name_unprofiled_programs(const struct diagnosis *d)
{
    const struct catalog *catalog = &d->recording->catalog;
    if (catalog->launches.count == 0)
        return NULL;
    struct map joined = find_joined_pids(catalog);
    struct interner paths = {0}, packed = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < catalog->launches.count; i++)
        if (has_joined(catalog, &joined, &catalog->launches.items[i]))
            intern_text(&packed, catalog->launches.items[i].path);
    size_t packed_count = packed.keys.count;
    for (size_t i = 0; i < catalog->launches.count; i++) {
        const struct launch *launch = &catalog->launches.items[i];
        const struct image *launcher = &catalog->images.items[launch->image];
        size_t known = paths.keys.count;
        bool has_failed = launch->pid == launcher->record.pid && launcher->end != IMAGE_REPLACED;
        if (!has_failed && intern_text(&packed, launch->path) >= packed_count &&
            intern_text(&paths, launch->path) == known && known < MAX_PROGRAMS_NAMED)
            buffer_printf(&text, "%s%s (%s)", known ? ", " : "", launch->path,
                          describe_obstacle(launch->obstacle));
    }
    size_t others = excess(paths.keys.count, MAX_PROGRAMS_NAMED);
    if (others)
        buffer_printf(&text, " and %zu other program%s", others, plural(others));
    const char *names = text.size ? arena_strdup(&d->profile->arena, text.data) : NULL;
    buffer_free(&text);
    interner_free(&paths);
    interner_free(&packed);
    map_free(&joined);
    return names;
}

static const char *explain_unseen(const struct diagnosis *d, const char *programs)
{
    const struct books *books = &d->recording->books;
    bool is_of_command = books->parent_of_unseen == NO_INDEX;
    const char *cause =
        is_attached(d) ? "They were not attached to: they ended within a moment, were refused, or "
                         "had been running before. One of those counts with all of its life, so "
                         "the gap may be smaller. 'sampler record COMMAND' sees every child"
        : has_outcome(d->recording, OUTCOME_STEPPED_ASIDE)
            ? "The agent stepped aside there, or a child was not profiled"
        : books->has_unfinished_child || d->run->damaged_chunks
            ? "Their last records were never written, or are lost"
            : "They were not profiled (static, setuid, without LD_PRELOAD, or SAMPLER_FOLLOW=0), "
              "could not write the dump, or wrote a file of the run that is gone or was not given";
    struct arena *arena = &d->profile->arena;
    if (programs)
        cause = arena_printf(arena, "Not profiled: %s", programs);
    return arena_printf(arena, "%s%s. %s",
                        is_of_command ? "the command and its child processes"
                                      : "child processes of ",
                        is_of_command ? "" : process_label(d, books->parent_of_unseen), cause);
}

// Other events miss those processes too.
static void diagnose_children(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t maybe_paused_ns = d->recording->books.unseen_while_pausing_ns;
    const char *programs = name_unprofiled_programs(d);
    if (is_large(run->unseen_cpu_ns, run->actual_cpu_ns, BAD_MISSING_CPU))
        diagnosis_add(d, d->warnings,
                      "%s of the CPU time (%s) is in no record. The kernel charged it for %s.",
                      format_percent(run->unseen_cpu_ns, run->actual_cpu_ns).text,
                      format_duration(run->unseen_cpu_ns).text, explain_unseen(d, programs));
    else if (is_large(maybe_paused_ns, run->actual_cpu_ns, BAD_MISSING_CPU))
        diagnosis_add(d, d->warnings,
                      "Another %s of CPU time, perhaps while sampling was paused, is in no record. "
                      "The kernel charged it for %s.",
                      format_duration(maybe_paused_ns).text, explain_unseen(d, programs));
    else if (programs)
        diagnosis_add(d, d->notes, "Not profiled: %s.", programs);
    if (is_large(run->unrecorded_cpu_ns, run->actual_cpu_ns, BAD_MISSING_CPU))
        diagnosis_add(d, d->warnings,
                      "The records of %s of the CPU time (%s) are missing: the dump is damaged or "
                      "was cut, or a file of the run is gone or was not given.",
                      format_percent(run->unrecorded_cpu_ns, run->actual_cpu_ns).text,
                      format_duration(run->unrecorded_cpu_ns).text);
}

// Those processes have a warning of their own.
static uint64_t time_without_cpu_event(const struct catalog *catalog)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        if (image->has_record && !image_asked_for(image, PROFILE_CPU) && image->next == NO_INDEX)
            sum += excess(image->startup_ns + image->status.active_cpu_ns + image->exit_ns,
                          image->recorded_cpu_ns + image->status.overhead_cpu_ns);
    }
    return sum;
}

static void diagnose_balance(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t explained = run->sampled_cpu_ns + run->overhead_cpu_ns + run->lost_cpu_ns +
                         run->overwritten_cpu_ns + run->unseen_cpu_ns + run->unrecorded_cpu_ns +
                         time_without_cpu_event(&d->recording->catalog);
    uint64_t missing = excess(run->actual_cpu_ns, explained);
    uint64_t surplus = excess(run->sampled_cpu_ns, run->actual_cpu_ns);
    if (is_large(surplus, run->actual_cpu_ns, BAD_MISSING_CPU))
        diagnosis_add(d, d->warnings,
                      "The samples hold %s more CPU time than the kernel charged, so times are too "
                      "high. Records are missing, or perf_event counted time that a hypervisor "
                      "took.",
                      format_duration(surplus).text);
    if (!is_large(missing, run->actual_cpu_ns, BAD_MISSING_CPU) ||
        (d->recording->is_running && !is_large(missing, run->actual_cpu_ns, 4 * BAD_MISSING_CPU)))
        return;
    if (missing <= (run->threads - run->processes) * THREAD_EXIT_NS) {
        diagnosis_add(d, d->notes,
                      "%s of the CPU time (%s) is in no sample, about what it takes to end %s "
                      "threads.",
                      format_percent(missing, run->actual_cpu_ns).text,
                      format_duration(missing).text, format_count(run->threads).text);
        return;
    }
    const struct catalog *catalog = &d->recording->catalog;
    bool may_be_unwritten = d->recording->is_running || has_outcome(d->recording, OUTCOME_KILLED) ||
                            run->damaged_chunks;
    for (size_t i = 0; i < catalog->runs.count; i++)
        may_be_unwritten |= catalog->runs.items[i].is_excerpt;
    diagnosis_add(d, d->recording->is_running ? d->notes : d->warnings,
                  "%s of the CPU time (%s) is in no sample. %s",
                  format_percent(missing, run->actual_cpu_ns).text, format_duration(missing).text,
                  may_be_unwritten
                      ? "It was not written, or was used by threads that the agent cannot see."
                      : "It was used by threads that the agent does not follow, such as those that "
                        "raw clone(), libc itself or the kernel started, and those that restricted "
                        "themselves.");
}

static void diagnose_kernel_time(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t outside_ns = run->startup_cpu_ns + run->exit_cpu_ns;
    if (is_large(outside_ns, run->sampled_cpu_ns, NOTABLE_START_AND_END))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time went into starting programs and threads, before the "
                      "agent could sample them, or into ending programs; it shows as [unsampled].",
                      format_percent(outside_ns, run->sampled_cpu_ns).text);
    if (is_large(run->system_cpu_ns, run->actual_cpu_ns, NOTABLE_SYSTEM_TIME))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time was system time, which counts for the code that made the "
                      "call or took the fault. '--state system-call' and '--state kernel' show "
                      "where.",
                      format_percent(run->system_cpu_ns, run->actual_cpu_ns).text);
}

void diagnose_books(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    diagnose_children(d);
    if (d->profile->event == PROFILE_CPU) {
        diagnose_balance(d);
        diagnose_kernel_time(d);
    }
    if (share_of(run->throttled_periods, run->quota_periods) >= NOTABLE_THROTTLING)
        diagnosis_add(d, d->notes,
                      "The cgroup used up its CPU quota and was throttled in %s of %s periods. The "
                      "wall event shows that time as runnable.",
                      format_count(run->throttled_periods).text,
                      format_count(run->quota_periods).text);
}

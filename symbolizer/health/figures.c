#include "health/figures.h"

#include "base/units.h"
#include "health/outcome.h"

static void add_image(struct run_figures *figures, const struct image *image)
{
    const struct status_record *status = &image->status;
    // The main thread goes on through an exec.
    uint64_t threads = larger(1, larger(status->threads_started, image->thread_count));
    figures->threads += threads - (image->next != NO_INDEX);
    figures->samples += image->samples;
    figures->actual_cpu_ns += image->startup_ns + image->exit_ns;
    figures->system_cpu_ns += image->startup_system_ns + image->exit_ns;
    if (image->record.events & 1 << EVENT_CPU) {
        figures->startup_cpu_ns += image->startup_ns + status->thread_start_ns;
        figures->exit_cpu_ns += image->exit_ns;
        figures->unsampled_cpu_ns += image->startup_ns + image->exit_ns;
    }
    figures->requested_hz = larger(figures->requested_hz, image->record.requested_hz);
    figures->tick_hz = larger(figures->tick_hz, image->record.tick_hz);
}

uint64_t rate_of(uint64_t samples, uint64_t ns)
{
    return ns ? (uint64_t)(((__uint128_t)samples * NS_PER_SECOND + ns / 2) / ns) : 0;
}

static void add_cpu_time(struct run_figures *figures, const struct recording *recording)
{
    const struct weights *weights = &recording->reader->weights;
    const struct scales *scales = &recording->scales;
    for (size_t i = 0; i < recording->catalog.routines.count; i++) {
        const struct routine *routine = &recording->catalog.routines.items[i];
        *(routine->has_cpu_samples ? &figures->estimated_cpu_ns : &figures->unsampled_cpu_ns) +=
            routine->uncovered_ns;
    }
    figures->cpu_samples = recording->census.totals[EVENT_CPU].samples;
    figures->sampled_cpu_ns = scales->host_ns + figures->unsampled_cpu_ns;
    figures->overhead_cpu_ns += weights->agent_ns;
    figures->effective_hz = rate_of(figures->cpu_samples, scales->host_ns);
    figures->in_step_cpu_ns += recording->cadence.in_step_ns + scales->unfounded_ns;
    figures->in_step_cpu_ns =
        smaller(larger(figures->in_step_cpu_ns, weights->blind_ns), scales->host_ns);
}

// A seccomp filter can keep its usage from the agent, which then reads as zeros.
static bool knows_system_time(const struct image *image)
{
    return image->record.flags & PROCESS_KEEPS_BOOKS &&
           (image->status.timestamp == 0 || image->status.peak_resident_kib);
}

static void add_books(struct run_figures *figures, const struct recording *recording)
{
    const struct catalog *catalog = &recording->catalog;
    const struct books *books = &recording->books;
    figures->unseen_cpu_ns = books->unseen_ns;
    figures->unrecorded_cpu_ns = books->unrecorded_ns;
    figures->actual_cpu_ns += books->unseen_ns + books->unrecorded_ns + books->unbooked_ns;
    bool is_split_known = catalog->images.count > 0;
    for (size_t i = 0; i < catalog->images.count; i++)
        is_split_known &= knows_system_time(&catalog->images.items[i]);
    // Nothing tells which of the two the time in a lost record was.
    uint64_t known_ns = is_split_known ? figures->actual_cpu_ns - books->unrecorded_ns : 0;
    figures->system_cpu_ns = smaller(figures->system_cpu_ns + books->unseen_system_ns, known_ns);
    figures->user_cpu_ns = known_ns - figures->system_cpu_ns;
    for (size_t i = 0; i < catalog->quotas.count; i++) {
        const struct quota *quota = &catalog->quotas.items[i];
        figures->quota_periods += quota->last_periods - quota->first_periods;
        figures->throttled_periods += excess(quota->last_throttled, quota->first_throttled);
    }
}

static void add_damage(struct run_figures *figures, const struct recording *recording)
{
    figures->damaged_chunks = recording->reader->malformed_records;
    for (size_t i = 0; i < recording->files.files.count; i++) {
        const struct dump_file *file = &recording->files.files.items[i];
        uint64_t cut_bytes = recording->is_running ? 0 : file->tail_bytes;
        figures->damaged_chunks += file->damage.chunks + (cut_bytes > 0);
        figures->damaged_bytes += file->damage.bytes + cut_bytes;
    }
}

struct run_figures run_figures_of(const struct recording *recording)
{
    const struct catalog *catalog = &recording->catalog;
    const struct census *census = &recording->census;
    struct run_figures figures = {
        .processes = catalog->processes.count,
        .ignored_samples = census->ignored_samples,
        .marks = census->totals[EVENT_MARK].samples,
        .truncated_samples = census->truncated_samples,
        .broken_samples = census->broken_samples,
    };
    for (size_t i = 0; i < catalog->images.count; i++)
        status_merge(&figures.status, &catalog->images.items[i].status);
#define FIGURE(name)
#define STATUS(name, field) figures.name = figures.status.field;
    RUN_FIGURES(FIGURE, STATUS)
    for (size_t i = 0; i < catalog->images.count; i++)
        add_image(&figures, &catalog->images.items[i]);
    for (size_t i = 0; i < catalog->processes.count; i++) {
        enum process_outcome outcome = process_outcome(recording, i);
        figures.unclean_processes +=
            outcome == OUTCOME_KILLED || outcome == OUTCOME_EXITED_IMMEDIATELY;
    }
    for (size_t i = 0; i < catalog->runs.count; i++) {
        const struct run *run = &catalog->runs.items[i];
        figures.duration_ns = larger(figures.duration_ns, excess(run->end_ns, run->begin_ns));
    }
    add_cpu_time(&figures, recording);
    add_books(&figures, recording);
    add_damage(&figures, recording);
    return figures;
}

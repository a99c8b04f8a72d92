#include "health/figures.h"

enum process_outcome process_outcome(const struct recording *recording, size_t process)
{
    const struct catalog *catalog = &recording->catalog;
    uint32_t last = catalog->processes.items[process].last_image;
    enum image_end end = catalog->images.items[last].end;
    if (end == IMAGE_EXITED)
        return OUTCOME_EXITED;
    if (end == IMAGE_EXITED_IMMEDIATELY)
        return OUTCOME_EXITED_IMMEDIATELY;
    if (end == IMAGE_STEPPED_ASIDE)
        return OUTCOME_STEPPED_ASIDE;
    if (catalog_run_of(catalog, last)->is_excerpt)
        return OUTCOME_CONTINUED;
    if (end == IMAGE_REPLACED)
        return OUTCOME_UNFOLLOWED_EXEC;
    return recording->is_running ? OUTCOME_RUNNING : OUTCOME_KILLED;
}

const char *process_outcome_name(enum process_outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_EXITED] = "exit",
        [OUTCOME_EXITED_IMMEDIATELY] = "_exit",
        [OUTCOME_UNFOLLOWED_EXEC] = "exec",
        [OUTCOME_RUNNING] = "running",
        [OUTCOME_CONTINUED] = "continued",
        [OUTCOME_KILLED] = "killed",
        [OUTCOME_STEPPED_ASIDE] = "restricted",
    };
    return names[outcome];
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void add_image(struct run_figures *figures, const struct image *image)
{
    const struct status_record *status = &image->status;
    // The main thread goes on through an exec.
    uint64_t threads = larger(1, larger(status->threads_started, image->thread_count));
    figures->threads += threads - (image->next != NO_INDEX);
    figures->samples += image->samples;
    figures->lost_samples += status->lost_samples;
    figures->lost_cpu_ns += status->lost_cpu_ns;
    figures->lost_frees += status->lost_frees;
    figures->overwritten_samples += status->overwritten_samples;
    figures->overwritten_cpu_ns += status->overwritten_cpu_ns;
    figures->overhead_cpu_ns += status->overhead_cpu_ns;
    figures->paused_cpu_ns += status->paused_cpu_ns;
    figures->actual_cpu_ns += image->startup_ns + status->active_cpu_ns + image->exit_ns;
    figures->system_cpu_ns += image->startup_system_ns + status->active_system_ns + image->exit_ns;
    if (image->record.events & 1 << EVENT_CPU) {
        figures->startup_cpu_ns += image->startup_ns + status->thread_start_ns;
        figures->exit_cpu_ns += image->exit_ns;
        figures->unsampled_cpu_ns += image->startup_ns + image->exit_ns;
    }
    figures->unsampled_cpu_ns += status->unsampled_cpu_ns;
    figures->in_step_cpu_ns += status->in_step_cpu_ns;
    figures->handler_cpu_ns += status->handler_ns;
    figures->requested_hz = larger(figures->requested_hz, image->record.requested_hz);
    figures->tick_hz = larger(figures->tick_hz, image->record.tick_hz);
}

static uint64_t rate_of(struct event_total total)
{
    if (total.weight == 0)
        return 0;
    return (uint64_t)(((__uint128_t)total.samples * NS_PER_SECOND + total.weight / 2) /
                      total.weight);
}

static void add_cpu_time(struct run_figures *figures, const struct recording *recording)
{
    const struct tally *tally = &recording->tally;
    for (size_t i = 0; i < recording->catalog.routines.count; i++) {
        const struct routine *routine = &recording->catalog.routines.items[i];
        *(routine->has_cpu_samples ? &figures->estimated_cpu_ns : &figures->unsampled_cpu_ns) +=
            routine->uncovered_ns;
    }
    figures->cpu_samples = tally->totals[EVENT_CPU].samples;
    struct scales scales;
    scales_init(&scales, &tally->weights, &recording->catalog);
    figures->sampled_cpu_ns = scales.host_ns + figures->unsampled_cpu_ns;
    figures->overhead_cpu_ns += tally->weights.agent_ns;
    figures->effective_hz = rate_of((struct event_total){figures->cpu_samples, scales.host_ns});
    figures->in_step_cpu_ns += cadence_judge(&tally->cadence).in_step_ns + scales.unfounded_ns;
    figures->in_step_cpu_ns =
        smaller(larger(figures->in_step_cpu_ns, tally->weights.blind_ns), scales.host_ns);
    scales_free(&scales);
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
    figures->damaged_chunks =
        recording->tally.malformed_records + recording->malformed_packed_records;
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
    const struct tally *tally = &recording->tally;
    struct run_figures figures = {
        .processes = catalog->processes.count,
        .ignored_samples = tally->ignored_samples,
        .marks = tally->totals[EVENT_MARK].samples,
        .truncated_samples = tally->truncated_samples,
        .broken_samples = tally->broken_samples,
    };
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

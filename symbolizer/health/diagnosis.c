#include "health/diagnosis.h"

#include "health/figures.h"
#include "profile/filter.h"

#include <inttypes.h>

// Estimated time and overhead join the summary from this share on.
#define SHOWN_SHARE 0.02
// So much CPU time meets a tick unless something keeps it from that.
#define SURELY_SAMPLED_NS (100 * NS_PER_MS)

void diagnosis_add(const struct diagnosis *d, struct text_list *list, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    array_push(list, arena_strdup(&d->profile->arena, buffer_text(&text)));
    buffer_free(&text);
}

bool is_large(uint64_t part_ns, uint64_t whole_ns, double share)
{
    return part_ns >= LEAST_NOTABLE_NS && share_of(part_ns, whole_ns) >= share;
}

const char *process_label(const struct diagnosis *d, size_t process)
{
    const struct catalog *catalog = &d->recording->catalog;
    const struct image *last = &catalog->images.items[catalog->processes.items[process].last_image];
    return arena_printf(&d->profile->arena, "%s (%" PRIu64 ")", last->name, last->record.pid);
}

// Control words order by time, so the latest is the largest. 0 if there was no request.
static uint64_t latest_control_word(const struct recording *recording)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < recording->files.files.count; i++)
        if (recording->files.files.items[i].header.control > latest)
            latest = recording->files.files.items[i].header.control;
    return latest;
}

static bool is_paused(const struct recording *recording)
{
    const struct catalog *catalog = &recording->catalog;
    // An idle process does not report that it was paused or resumed, so the request comes first.
    uint64_t control = latest_control_word(recording), latest = control >> 1;
    bool paused = control & 1;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        bool has_status = image->status.timestamp != 0;
        uint64_t timestamp = has_status ? image->status.timestamp : image->record.timestamp;
        if (image->end == IMAGE_UNFINISHED && timestamp > latest) {
            latest = timestamp;
            paused =
                has_status ? image->status.paused : image->record.flags & PROCESS_STARTED_PAUSED;
        }
    }
    return recording->is_running && paused;
}

// Whether a flight recorder has written nothing since `sampler pause` asked for its rings.
static bool has_unanswered_pause(const struct recording *recording)
{
    uint64_t control = latest_control_word(recording);
    if (!recording->is_running || !(control & 1))
        return false;
    for (size_t i = 0; i < recording->catalog.images.count; i++) {
        const struct image *image = &recording->catalog.images.items[i];
        if (image->end == IMAGE_UNFINISHED && image->record.flags & PROCESS_OVERWRITES &&
            image->record.timestamp < control >> 1 && image->status.timestamp < control >> 1)
            return true;
    }
    return false;
}

static void summarize_rate(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (d->profile->event == PROFILE_CPU) {
        uint64_t expected = excess(run->actual_cpu_ns, run->overwritten_cpu_ns);
        diagnosis_add(d, d->summary, "sampled %s of %s CPU (%s)",
                      format_duration(run->sampled_cpu_ns).text, format_duration(expected).text,
                      format_percent(run->sampled_cpu_ns, expected).text);
        diagnosis_add(d, d->summary, "%" PRIu64 " Hz", run->effective_hz);
    } else if (d->profile->event == PROFILE_WALL) {
        diagnosis_add(d, d->summary, "%" PRIu64 " Hz asked", run->requested_hz);
    } else if (profile_event_is_bytes(d->profile->event) && d->profile->period == 1) {
        diagnosis_add(d, d->summary, "every allocation recorded");
    } else if (profile_event_is_bytes(d->profile->event)) {
        diagnosis_add(d, d->summary, "one sample per %s", format_bytes(d->profile->period).text);
    }
}

static void summarize_share(const struct diagnosis *d, uint64_t part, uint64_t whole,
                            const char *what)
{
    diagnosis_add(d, d->summary, "%s %s", part ? format_percent(part, whole).text : "0%", what);
}

static void summarize(const struct diagnosis *d)
{
    const struct health *health = &d->profile->health;
    const struct run_figures *run = d->run;
    uint64_t taken = run->samples + run->lost_samples + run->overwritten_samples;
    summarize_rate(d);
    summarize_share(d, run->lost_samples, taken, "lost");
    summarize_share(d, health->truncated_samples, health->samples, "truncated");
    summarize_share(d, health->broken_samples, health->samples, "broken");
    summarize_share(d, health->unnamed_samples, health->samples, "unnamed");
    if (run->overwritten_samples)
        summarize_share(d, run->overwritten_samples, taken, "overwritten");
    if (d->profile->event != PROFILE_CPU)
        return;
    if (share_of(run->estimated_cpu_ns, run->sampled_cpu_ns) >= SHOWN_SHARE)
        summarize_share(d, run->estimated_cpu_ns, run->sampled_cpu_ns, "estimated");
    if (share_of(run->overhead_cpu_ns, run->actual_cpu_ns) >= SHOWN_SHARE)
        summarize_share(d, run->overhead_cpu_ns, run->actual_cpu_ns, "overhead");
    if (run->user_cpu_ns || run->system_cpu_ns)
        diagnosis_add(d, d->summary, "%s user + %s system", format_duration(run->user_cpu_ns).text,
                      format_duration(run->system_cpu_ns).text);
}

bool has_outcome(const struct recording *recording, enum process_outcome outcome)
{
    for (size_t i = 0; i < recording->catalog.processes.count; i++)
        if (process_outcome(recording, i) == outcome)
            return true;
    return false;
}

static const char *why_no_samples(const struct diagnosis *d)
{
    bool overwrites = recording_first_image(d->recording)->record.flags & PROCESS_OVERWRITES;
    if (has_unanswered_pause(d->recording))
        return "none has been written yet";
    if (d->profile->health.is_paused || (d->run->paused_cpu_ns && d->run->samples == 0))
        return "sampling was paused; 'sampler resume' starts it in a running program";
    if (d->recording->is_running)
        return overwrites ? "a flight recorder writes only at exit, after 'sampler pause' and on "
                            "sampler_flush()"
                          : "none has been written yet";
    if (overwrites && has_outcome(d->recording, OUTCOME_KILLED))
        return "none was written before the end";
    if (d->run->lost_samples || d->run->damaged_chunks)
        return "any that were taken are lost";
    if (profile_events[d->profile->event].if_empty)
        return profile_events[d->profile->event].if_empty;
    if (profile_event_is_bytes(d->profile->event))
        return d->profile->period == 1
                   ? "nothing was allocated through the malloc or new of a shared library"
                   : "the program allocated too little through the malloc or new of a shared "
                     "library. Lower SAMPLER_ALLOC_INTERVAL";
    return d->run->actual_cpu_ns >= SURELY_SAMPLED_NS + 2 * d->profile->period
               ? "none was taken in the CPU time that was used"
               : "the program used too little CPU time. Give it more work, or record the wall "
                 "event if it mostly waits";
}

static void diagnose_selection(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    const struct selection *selection = d->recording->selection;
    struct buffer misses = {0};
    filter_explain_misses(selection, &d->recording->catalog, &misses);
    bool is_empty = profile->rows.count == 0;
    if (d->recording->tally.totals[profile_events[profile->event].source].samples == 0)
        diagnosis_add(d, d->warnings, "There are no %s samples: %s.",
                      profile_event_name(profile->event), why_no_samples(d));
    else if (is_empty && (profile->unfiltered_weight || misses.size))
        diagnosis_add(d, d->warnings, "No samples match the selectors.%s", buffer_text(&misses));
    else if (is_empty && !profile_events[profile->event].is_snapshot &&
             (selection->from.is_set || selection->to.is_set))
        diagnosis_add(
            d, d->warnings, "No samples lie in that time; the dump covers %s from %s.",
            format_duration(d->run->duration_ns).text,
            format_date(profile->start_realtime_ns + d->recording->catalog.runs.items[0].begin_ns)
                .text);
    else if (misses.size)
        diagnosis_add(d, d->warnings, "%s", misses.data + 1);
    buffer_free(&misses);
}

void diagnose(struct profile *profile, const struct recording *recording)
{
    struct health *health = &profile->health;
    health->run = run_figures_of(recording);
    health->is_running = recording->is_running;
    health->is_paused = is_paused(recording);
    struct diagnosis d = {profile,          recording,         &health->run,
                          &health->summary, &health->warnings, &health->notes};
    summarize(&d);
    diagnose_dump(&d);
    if (has_unanswered_pause(recording))
        diagnosis_add(&d, d.notes,
                      "A process has written nothing since 'sampler pause'. If it was sampling, "
                      "its flight recorder is written when it next computes: look again then.");
    diagnose_selection(&d);
    diagnose_books(&d);
    diagnose_ticks(&d);
    diagnose_sampling(&d);
    diagnose_disk(&d);
    diagnose_modules(&d);
    diagnose_folding(&d);
}

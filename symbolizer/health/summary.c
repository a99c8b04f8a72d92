// The health line.
#include "health/parts.h"

#include <inttypes.h>

// Estimated time and overhead join the summary from this share on.
#define SHOWN_SHARE 0.02

static void summarize_interval(const struct diagnosis *d, struct setting_range interval)
{
    if (interval.most == 1)
        diagnosis_add(d, d->summary, "every allocation recorded");
    else if (interval.least == interval.most)
        diagnosis_add(d, d->summary, "one sample per %s", format_bytes(interval.most).text);
    else
        diagnosis_add(d, d->summary, "one sample per %s to %s", format_bytes(interval.least).text,
                      format_bytes(interval.most).text);
}

static void summarize_memory(const struct diagnosis *d)
{
    const struct memory_use *use = &d->profile->memory;
    if (use->has_resident)
        diagnosis_add(d, d->summary, "at most %s in heap and mappings against %s resident",
                      format_bytes(use->explained.peak).text,
                      format_bytes(use->resident.peak).text);
    if (d->profile->event == PROFILE_PEAK && use->heap.peak)
        diagnosis_add(d, d->summary, "heap largest at %s", format_duration(use->heap_peak_ns).text);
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
    } else if (d->profile->event == PROFILE_MAPPED) {
        diagnosis_add(d, d->summary, "every mapping recorded");
    } else if (profile_event_is_bytes(d->profile->event)) {
        summarize_interval(d, d->settings.alloc_interval);
    } else if (!profile_events[d->profile->event].is_incidental) {
        diagnosis_add(d, d->summary, "%s Hz asked", format_setting(d->settings.requested_hz).text);
    }
}

static void summarize_share(const struct diagnosis *d, uint64_t part, uint64_t whole,
                            const char *what)
{
    diagnosis_add(d, d->summary, "%s %s", part ? format_percent(part, whole).text : "0%", what);
}

void summarize(const struct diagnosis *d)
{
    const struct health *health = d->health;
    const struct run_figures *run = d->run;
    uint64_t taken = run->samples + run->lost_samples + run->overwritten_samples;
    summarize_memory(d);
    summarize_rate(d);
    summarize_share(d, run->lost_samples, taken, "lost");
    summarize_share(d, health->truncated_samples, health->samples, "truncated");
    summarize_share(d, health->broken_samples, health->samples, "broken");
    summarize_share(d, health->unnamed_samples, health->samples, "unnamed");
    const struct language *language = language_read(d);
    if (language)
        diagnosis_add(d, d->summary, "%s %s frame%s dropped",
                      format_count(health->dropped_frames).text, language->title,
                      health->dropped_frames == 1 ? "" : "s");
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

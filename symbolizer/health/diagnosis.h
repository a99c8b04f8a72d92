// What every part of a diagnosis works with.
#ifndef HEALTH_DIAGNOSIS_H
#define HEALTH_DIAGNOSIS_H

#include "health/health.h"
#include "health/outcome.h"
#include "profile/profile.h"
#include "recording/settings.h"

// Less time than a few ticks says nothing.
#define LEAST_NOTABLE_NS (25 * NS_PER_MS)

#define PERF_SETTINGS \
    "kernel.perf_event_paranoid, the container's seccomp profile and SAMPLER_TIMER"

struct diagnosis {
    struct profile *profile;
    const struct recording *recording;
    const struct health *health;
    const struct run_figures *run;
    struct recorded_settings settings; // of the processes that recorded the event
    struct text_list *summary, *warnings, *notes;
};

void diagnosis_add(const struct diagnosis *d, struct text_list *list, const char *format, ...)
    PRINTF_LIKE(3);
// Whether a time is at least `share` of another, and more than a few ticks.
bool is_large(uint64_t part_ns, uint64_t whole_ns, double share);
// Whether the agent joined a process that was running.
static inline bool is_attached(const struct diagnosis *d)
{
    return catalog_has_process_flag(&d->recording->catalog, PROCESS_ATTACHED);
}

// "app (12)"
const char *process_label(const struct diagnosis *d, size_t process);
// "app (12) and 3 other processes"
const char *processes_label(const struct diagnosis *d, size_t first, size_t count);

#endif

// The figures of a whole recording, whatever is selected.
#ifndef HEALTH_FIGURES_H
#define HEALTH_FIGURES_H

#include "format/records.h"

// clang-format off

// A name is also the JSON key, under which docs/reference/json.md explains it.
// STATUS(name, field) starts from a field of the status records, merged by its rule; figures.c adds
// what the reader knows.
#define RUN_FIGURES(FIGURE, STATUS) \
    FIGURE(processes) \
    FIGURE(threads) \
    FIGURE(unclean_processes) \
    FIGURE(samples) \
    FIGURE(cpu_samples) \
    FIGURE(ignored_samples) \
    FIGURE(marks) \
    STATUS(lost_samples, lost_samples) \
    FIGURE(truncated_samples) \
    FIGURE(broken_samples) \
    STATUS(overwritten_samples, overwritten_samples) \
    STATUS(lost_frees, lost_frees) \
    FIGURE(sampled_cpu_ns) \
    STATUS(actual_cpu_ns, active_cpu_ns) \
    FIGURE(user_cpu_ns) \
    STATUS(system_cpu_ns, active_system_ns) \
    FIGURE(unseen_cpu_ns) \
    FIGURE(unrecorded_cpu_ns) \
    FIGURE(estimated_cpu_ns) \
    STATUS(unsampled_cpu_ns, unsampled_cpu_ns) \
    FIGURE(startup_cpu_ns) \
    FIGURE(exit_cpu_ns) \
    STATUS(in_step_cpu_ns, in_step_cpu_ns) \
    STATUS(handler_cpu_ns, handler_ns) \
    STATUS(overhead_cpu_ns, overhead_cpu_ns) \
    STATUS(lost_cpu_ns, lost_cpu_ns) \
    STATUS(overwritten_cpu_ns, overwritten_cpu_ns) \
    STATUS(paused_cpu_ns, paused_cpu_ns) \
    FIGURE(quota_periods) \
    FIGURE(throttled_periods) \
    FIGURE(requested_hz) \
    FIGURE(effective_hz) \
    FIGURE(tick_hz) \
    FIGURE(damaged_chunks) \
    FIGURE(damaged_bytes) \
    FIGURE(duration_ns)

// clang-format on

struct run_figures {
#define DECLARE(name, ...) uint64_t name;
    RUN_FIGURES(DECLARE, DECLARE)
#undef DECLARE
    struct status_record status; // of all processes, merged
};

struct recording;

struct run_figures run_figures_of(const struct recording *recording);
// In hertz.
uint64_t rate_of(uint64_t samples, uint64_t ns);

#endif

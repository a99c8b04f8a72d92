// How far a profile can be trusted: the figures, and the words that every view shows.
#ifndef HEALTH_HEALTH_H
#define HEALTH_HEALTH_H

#include "base/array.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

enum {
    HEALTH_MAX_AGENT_WARNINGS = 5 // among a profile's warnings
};

// Of the whole run, whatever is selected. docs/reference.md explains each under its name.
struct run_figures {
    uint64_t processes, threads, unclean_processes;
    uint64_t samples, cpu_samples, ignored_samples, marks;
    uint64_t lost_samples, truncated_samples, broken_samples, overwritten_samples, lost_frees;
    uint64_t sampled_cpu_ns, actual_cpu_ns;
    uint64_t user_cpu_ns, system_cpu_ns;       // the two parts of actual_cpu_ns, or both 0
    uint64_t unseen_cpu_ns, unrecorded_cpu_ns; // parts of it that no record shows
    uint64_t estimated_cpu_ns, unsampled_cpu_ns, startup_cpu_ns; // parts of sampled_cpu_ns
    uint64_t exit_cpu_ns, in_step_cpu_ns;                        // likewise
    uint64_t handler_cpu_ns;                                     // likewise
    uint64_t quota_periods, throttled_periods;
    uint64_t overhead_cpu_ns, lost_cpu_ns, overwritten_cpu_ns, paused_cpu_ns;
    uint64_t requested_hz, effective_hz, tick_hz;
    uint64_t damaged_chunks, damaged_bytes;
    uint64_t duration_ns;
};

struct health {
    struct run_figures run;
    bool is_running; // some process is still writing
    bool is_paused;  // and sampling is off
    // Of the selected samples. One is unnamed if its innermost function is.
    uint64_t samples, truncated_samples, broken_samples, unnamed_samples;

    // The health line in short parts, to be joined by ", ": "sampled 1.20 s of 1.21 s CPU (99.5%)",
    // "250 Hz", "0.0% lost" and so on.
    struct text_list summary;
    // What is wrong and what to do about it, most serious first. Each is one line of sentences.
    struct text_list warnings;
    // The same for what is only worth knowing, such as modules without debug info.
    struct text_list notes;
};

// The health line, then the warnings and notes, wrapped to `columns`. Returns the number of lines.
size_t health_print(const struct health *health, FILE *out, size_t columns, bool colour);
// The health line alone, after `label`.
size_t health_print_summary(const struct health *health, const char *label, FILE *out,
                            size_t columns);
// The warnings alone, on stderr: for commands whose output has no place for them.
void health_warn(const struct health *health);
// Adds every figure, "summary", "warnings" and "notes" to the open object.
void health_write_json(const struct health *health, struct json *json);

#endif

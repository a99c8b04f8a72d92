// How far a profile can be trusted: the figures, and the words that every view shows.
#ifndef HEALTH_HEALTH_H
#define HEALTH_HEALTH_H

#include "base/array.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "health/figures.h"

enum {
    HEALTH_MAX_AGENT_WARNINGS = 5 // among a profile's warnings
};

struct health {
    struct run_figures run;
    bool is_running; // some process is still writing
    bool is_paused;  // and sampling is off
    // Of the selected samples. One is unnamed if its innermost function is.
    uint64_t samples, truncated_samples, broken_samples, unnamed_samples;
    uint64_t doubtful_samples; // whose stacks may lack callers
    uint64_t dropped_frames;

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

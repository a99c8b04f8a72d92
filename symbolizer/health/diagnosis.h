// Puts a profile's health into words.
#ifndef HEALTH_DIAGNOSIS_H
#define HEALTH_DIAGNOSIS_H

#include "health/figures.h"

// Completes profile->health, whose counts of the selected samples are already there.
void diagnose(struct profile *profile, const struct recording *recording);

// Less time than a few ticks says nothing.
#define LEAST_NOTABLE_NS (25 * NS_PER_MS)

// The parts of it, each in a file of its own.
struct diagnosis {
    struct profile *profile;
    const struct recording *recording;
    const struct run_figures *run;
    struct text_list *summary, *warnings, *notes;
};

void diagnosis_add(const struct diagnosis *d, struct text_list *list, const char *format, ...)
    PRINTF_LIKE(3);
// Whether a time is at least `share` of another, and more than a few ticks.
bool is_large(uint64_t part_ns, uint64_t whole_ns, double share);
// "app (12)"
const char *process_label(const struct diagnosis *d, size_t process);
// Whether any process ended that way.
bool has_outcome(const struct recording *recording, enum process_outcome outcome);
// The state of the files, and how the processes ended.
void diagnose_dump(const struct diagnosis *d);
// What the kernel charged that the profile does not show, and the other way round.
void diagnose_books(const struct diagnosis *d);
// Whether the ticks were a fair sample.
void diagnose_ticks(const struct diagnosis *d);
// What the samples miss.
void diagnose_sampling(const struct diagnosis *d);
// What a slow disk cost.
void diagnose_disk(const struct diagnosis *d);
// What has no names or no lines.
void diagnose_modules(const struct diagnosis *d);
// What has several names.
void diagnose_folding(const struct diagnosis *d);

#endif

// Two profiles of one event, matched by name, in absolute amounts.
#ifndef VIEWS_COMPARISON_H
#define VIEWS_COMPARISON_H

#include "base/intern.h"
#include "views/view.h"

struct change {
    struct profile_amount before, after;
    uint64_t noise; // how far sampling alone may set the two apart
};

struct compared {
    const char *name;
    const char *module; // of a function; else ""
    bool is_in_before, is_in_after;
    struct change self, total;
};

struct comparison {
    // Real changes first, then those within the noise; each by size.
    ARRAY(struct compared) rows;
    struct change total;
    struct interner keys; // private
};

// Not for lines, threads and processes, whose names do not carry over. Borrows the profiles'
// strings.
struct comparison comparison_build(const struct profile *before, const struct profile *after,
                                   const struct view_options *options);
void comparison_free(struct comparison *comparison);

// Three standard deviations of the difference. `period` is the weight of one sample.
uint64_t sampling_noise(const struct profile_amount *before, const struct profile_amount *after,
                        uint64_t period);

static inline uint64_t change_size(const struct change *change)
{
    uint64_t before = change->before.weight, after = change->after.weight;
    return after > before ? after - before : before - after;
}

static inline bool change_is_real(const struct change *change)
{
    return change_size(change) > change->noise;
}

// Growth from nothing exceeds any percentage.
bool change_exceeds(const struct change *change, double percent);

#endif

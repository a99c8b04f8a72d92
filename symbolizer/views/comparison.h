// Two dumps' runs, matched by name, in absolute amounts for each run.
#ifndef VIEWS_COMPARISON_H
#define VIEWS_COMPARISON_H

#include "profile/pairing.h"
#include "views/sides.h"
#include "views/view.h"

// Of several runs, the weights are those of a typical one: see base/spread.h.
struct change {
    struct amount before, after;
    // How far chance alone may set the two apart. Single runs show only the chance in sampling.
    uint64_t noise;
};

struct compared {
    const char *name;
    const char *module; // of a function; else ""
    bool is_in_before, is_in_after;
    struct change self, total;
    double *self_by_run, *total_by_run; // private
};

// A figure of whole runs.
struct compared_figure {
    struct change change;
    double *by_run;
    struct spread_plan plan;
    struct spread spread;
};

struct comparison {
    const struct sides *sides;
    // Real changes first, then those within the noise; each by size.
    ARRAY(struct compared) rows;
    struct compared_figure total, elapsed;
    uint64_t period; // the weight of one sample

    // The rest is private.
    const struct view_options *options;
    struct pairing pairing; // numbers the rows of functions
    struct interner names;  // numbers any others
    struct arena arena;
};

// Not for lines, threads and processes, whose names do not carry over. Add every run, then finish.
void comparison_init(struct comparison *comparison, const struct sides *sides,
                     const struct view_options *options);
void comparison_add_run(struct comparison *comparison, const struct compared_run *run);
void comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

// Three standard deviations of the difference. `period` is the weight of one sample.
uint64_t sampling_noise(const struct amount *before, const struct amount *after, uint64_t period);
// With its weights and noise rounded.
struct change change_of_spread(const struct spread *spread);

static inline uint64_t change_size(const struct change *change)
{
    uint64_t before = change->before.weight, after = change->after.weight;
    return after > before ? after - before : before - after;
}

static inline bool change_is_real(const struct change *change)
{
    return change_size(change) > change->noise;
}

// One run against one cannot tell a change in the whole from a change in the machine.
static inline bool figure_is_significant(const struct compared_figure *figure)
{
    return spread_is_known(&figure->plan) && change_is_real(&figure->change);
}

// Growth from nothing exceeds any percentage.
bool change_exceeds(const struct change *change, double percent);

#endif

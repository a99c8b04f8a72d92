// Compares two sides that were each measured in several runs, with the noise taken from the spread
// between those runs.
//
// Machines are noisy in different ways, so there are up to three plans, and the one that leaves the
// least noise in the total is taken:
//
// - The fifth of each side's runs with the largest totals is set aside. That suits a machine that
//   slows a run now and then, and is the only plan unless the sides took turns.
// - Each run is paired with the other side's next to it, which cancels a drift in speed.
// - The same, without the tenth of the pairs with the highest ratios and the tenth with the lowest.
//   That suits a machine whose speed jumps, at times in the middle of a pair.
//
// A side's figure is the mean of the runs that are kept, and its noise is that of Yuen's test for
// trimmed means. The plan holds for every part of the total, so that the parts add up.
#ifndef BASE_SPREAD_H
#define BASE_SPREAD_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDE_COUNT,
};

// How often, under one plan, chance makes a figure grow by more than its noise.
#define SPREAD_RISK 0.0025

// Values come as one array: the old side's runs in their order, then the new side's.
struct spread_plan {
    size_t runs[SIDE_COUNT], kept[SIDE_COUNT];
    bool is_paired;
    // For each run: itself if it is kept, else the kept one of its side that ranks nearest.
    size_t *stand_ins;
};

struct spread {
    double typical[SIDE_COUNT];
    double noise;   // of their difference; 0 if each side has only one run
    size_t freedom; // the degrees of freedom behind the noise
};

// `runs` are at least 1. `alternates` says that each old run was made next to the new one of the
// same number.
void spread_plan_init(struct spread_plan *plan, const size_t runs[SIDE_COUNT], const double *totals,
                      bool alternates);
void spread_plan_free(struct spread_plan *plan);

// `step` is the grain of the values, such as the weight of a sample; 0 if they are exact. Runs that
// happen to agree are not taken for more precise than that.
struct spread spread_of(const struct spread_plan *plan, const double *values, double step);
// About how many runs a side would bring the noise below `wanted`; 0 if more than `most`.
size_t spread_runs_needed(const struct spread_plan *plan, const struct spread *spread,
                          double wanted, size_t most);

// What Student's t exceeds with the chance SPREAD_RISK.
double spread_critical_value(size_t freedom);

// A figure, rounded to whole nanoseconds or bytes.
static inline uint64_t weight_of(double value)
{
    return value < (double)INT64_MAX ? (uint64_t)llround(value) : INT64_MAX;
}

static inline bool spread_is_known(const struct spread_plan *plan)
{
    return plan->runs[SIDE_OLD] > 1 || plan->runs[SIDE_NEW] > 1;
}

#endif

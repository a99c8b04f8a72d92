// A size over time, from its changes in any order. A zeroed curve is 0 throughout.
#ifndef RECORDING_CURVE_H
#define RECORDING_CURVE_H

#include "base/array.h"

#include <stdint.h>

enum {
    CURVE_COLUMNS = 48
};

struct curve_step {
    uint64_t date;
    uint64_t change; // modulo 2^64
};

struct curve {
    ARRAY(struct curve_step) steps;
    size_t sorted;
};

struct curve_outline {
    uint64_t peak, peak_date; // the first, if it is reached twice
    uint64_t last;
    uint64_t columns[CURVE_COLUMNS]; // the most within each
};

// A long curve is thinned out as it grows, in a way that keeps its peaks.
void curve_add(struct curve *curve, uint64_t date, uint64_t change);
// Of the sum of several, between two dates.
struct curve_outline curve_outline(struct curve *const *curves, size_t count, uint64_t from,
                                   uint64_t to);

#endif

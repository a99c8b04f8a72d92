// The memory of the selected processes over the selected time: what the samples explain, and what
// the kernel says. Processes are summed by date.
#ifndef PROFILE_MEMORY_USE_H
#define PROFILE_MEMORY_USE_H

#include "recording/curve.h"

#include <stdbool.h>

struct memory_use {
    struct curve_outline heap, mapped, explained; // the last is the sum of the others
    struct curve_outline resident;
    struct curve_outline anonymous;  // the part of that which the processes came to own
    struct curve_outline ceiling;    // what it cannot have exceeded between two readings
    bool has_mappings, has_resident; // release 1.0 records neither
    uint64_t from_date, to_date;
    uint64_t heap_peak_ns; // since its run began
};

struct recording;

struct memory_use memory_use_of(struct recording *recording);
// The parts of `resident`: a curve for each image of the catalog. Free each one's steps, and them.
struct curve *resident_by_image(struct recording *recording);

#endif

// A function's direct callers and callees, as the first level of --callers has them.
#ifndef ANALYSIS_NEIGHBOURS_H
#define ANALYSIS_NEIGHBOURS_H

#include "profile/source_frames.h"

struct neighbour {
    uint32_t function;
    uint64_t weight;
    struct source_line call; // the heaviest
    uint64_t call_weight;
};

// Heaviest first.
struct neighbour_list {
    struct neighbour *items;
    size_t count, capacity;
};

struct neighbours {
    struct neighbour_list callers, callees;
    uint64_t self, total;
};

// It takes one step for each stack of the profile, however deep, so it is quick enough for a key.
struct neighbours neighbours_of(const struct profile *profile, uint32_t function,
                                bool hides_inlined);
void neighbours_free(struct neighbours *neighbours);

#endif

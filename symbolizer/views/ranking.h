// A profile summed by function, line, thread or any other dimension, heaviest first.
#ifndef VIEWS_RANKING_H
#define VIEWS_RANKING_H

#include "views/view.h"

struct ranked {
    const char *name; // of a line, its function's
    uint32_t id;      // as the dimension numbers its values
    // The line itself, or a function's hottest.
    struct source_line source;
    uint64_t address;
    struct amount self;
    struct amount total;     // a stack counts once, however often it holds the group
    uint64_t blocked_weight; // the part of the total in which the thread was blocked
    uint64_t child_wait_self, child_wait_total; // the parts that do not count for its rank
    // Under --mine: the call that has most of the line's self weight, or NULL, and how much.
    const char *library_call;
    uint64_t library_call_weight;
    const char *called_under; // see named_callers.h
    bool is_inlined;          // wherever it was seen
    size_t depth;             // in the first stack that had it
    size_t last_row;          // private
};

// Holds only what some row has. Borrows the profile's strings; release it with array_free().
struct ranking {
    struct ranked *items;
    size_t count, capacity;
};

struct ranking ranking_build(const struct profile *profile, const struct view_options *options);

#endif

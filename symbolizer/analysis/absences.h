// Cuts one thread's time into absences: the stretches between two returns to its usual wait.
#ifndef ANALYSIS_ABSENCES_H
#define ANALYSIS_ABSENCES_H

#include "analysis/usual_waits.h"

struct absence_span {
    const struct timed_sample *samples;
    size_t count; // at least 1
    uint64_t begin_ns, end_ns;
    bool is_last; // the thread did not come back
};

// For the macros of base/array.h.
struct absence_list {
    struct absence_span *items;
    size_t count, capacity;
};

// One thread's samples in their order, with its usual waits found.
struct thread_time {
    const struct profile *profile;
    const struct usual_waits *waits;
    struct call_tree *tree; // by function
    const struct timed_sample *samples;
    size_t count;
};

static inline uint32_t thread_time_node(const struct thread_time *time,
                                        const struct timed_sample *sample)
{
    return call_tree_add_stack(time->tree, 0, time->profile->rows.items[sample->row].stack, 0);
}

static inline uint64_t absence_length(const struct absence_span *absence)
{
    return absence->end_ns - absence->begin_ns;
}

// From its first sample under a node of the tree to its last, unless that saves only a few.
struct absence_span absence_within(const struct thread_time *time, struct absence_span absence,
                                   uint32_t node);
// What comes before the first wait is none. Release the list with array_free().
struct absence_list absences_of(const struct thread_time *time);

#endif

// Each thread's samples and marks in time order, for formats that lay stacks end to end.
//
// Those formats have no instants, and their viewers drop what has no length. So a mark is a root
// frame over one unit of the sample that follows it: it can be found, and no function's figures
// change.
#ifndef EXPORT_TIMELINE_H
#define EXPORT_TIMELINE_H

#include "export/export.h"

struct timeline_step {
    uint32_t stack;
    const char *mark;  // "mark: NAME" if a mark stands over the stack, else NULL
    uint64_t start_ns; // for the events that measure time
    uint64_t length;   // in the unit that was asked for; 0 only for a mark with nothing to borrow
};

struct thread_timeline {
    ARRAY(struct timeline_step) steps;
    uint64_t length;
};

struct timeline {
    struct thread_timeline *threads; // as in the profile
    size_t thread_count;
    struct arena arena;
};

// The profile must have its samples. `unit` is the weight that makes a length of 1.
struct timeline timeline_make(const struct profile *profile, uint64_t unit);
void timeline_free(struct timeline *timeline);

#endif

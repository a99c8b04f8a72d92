// Finds the reasons why a gate has not measured what it was asked to. Nearly all of them make a run
// look cheaper than it was, so the gate would pass.
#ifndef VIEWS_AUDIT_H
#define VIEWS_AUDIT_H

#include "views/comparison.h"

// A process that was killed or ended with a status other than 0, under a command that ended well.
struct mishap {
    enum side side;
    const char *program, *description;
    bool is_kill;
};

struct audit {
    struct text_list reasons; // each a sentence without a full stop

    // The rest is private.
    const struct sides *sides;
    bool is_on_elapsed;
    ARRAY(struct mishap) mishaps; // the first of each kind
    struct map mishap_counts;     // by a side's program and is_kill
    struct interner programs[SIDE_COUNT];
    double *charged_by_run, *unseen_by_run; // CPU time: the kernel's, and what no sample has of it
    struct arena arena;
};

void audit_init(struct audit *audit, const struct sides *sides, bool is_on_elapsed);
void audit_free(struct audit *audit);
void audit_run(struct audit *audit, const struct compared_run *run);
// After every run. `limit` is the percentage, and `is_exceeded` what the figures say of it.
void audit_finish(struct audit *audit, double limit, bool is_exceeded);

#endif

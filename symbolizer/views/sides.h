// The two dumps of a comparison, and the runs in each.
#ifndef VIEWS_SIDES_H
#define VIEWS_SIDES_H

#include "base/spread.h"
#include "dump/set.h"
#include "health/assess.h"

struct compared_dump {
    const char *path;
    struct recording *recording;
    struct profile *profile; // of all its runs, merged
    struct dump_runs runs;   // in the order of their start
};

struct compared_run {
    const struct compared_dump *dump;
    enum side side;
    size_t number; // within its dump, from 0
    size_t index;  // among the runs of both, as base/spread.h counts them
    const struct dump_run *source;
    const struct recording *recording;
    const struct profile *profile;
};

struct sides {
    struct compared_dump dumps[SIDE_COUNT];
    enum profile_event event;
    size_t runs[SIDE_COUNT];
    bool alternates;   // each run was made next to its counterpart
    bool has_commands; // `sampler record` saw every run end
};

// The event is the selection's, or else the first that both recorded. Profiles keep only `traits`.
// To be closed even after a failure.
bool sides_open(struct sides *sides, char *const *paths, const struct selection *selection,
                unsigned traits, struct error *err);
void sides_close(struct sides *sides);

// Builds a profile of each run in turn, which lasts only for the call. Fails for a run without the
// event.
bool sides_visit_runs(const struct sides *sides,
                      void (*visit)(const struct compared_run *run, void *context), void *context,
                      struct error *err);

// "base.data", or "run 3 of base.data" if it has several; to be freed.
char *compared_run_name(const struct compared_run *run);

static inline size_t sides_run_count(const struct sides *sides)
{
    return sides->runs[SIDE_OLD] + sides->runs[SIDE_NEW];
}

static inline bool sides_have_spread(const struct sides *sides)
{
    return sides_run_count(sides) > SIDE_COUNT;
}

#endif

// What the runtimes that generate code must be told, for names and for whole stacks.
#ifndef HEALTH_RUNTIMES_H
#define HEALTH_RUNTIMES_H

#include "health/diagnosis.h"

struct runtime {
    const char *module; // how the name of one of its binaries begins
    const char *name;
    // Each is words with spaces between, or NULL.
    const char *for_names, *for_stacks;
    const char *against_stacks; // an option that undoes the other, or NULL
    bool is_set_up_by_record;
    bool has_snapshot_map; // of one moment, where others list all that they ever generate
};

// The first one that the profile has code of, or NULL.
const struct runtime *runtime_in(const struct profile *profile);
bool runtime_was_given(const struct diagnosis *d, const char *option);
// Those of `options` that are on no command line of the run; "" if none is left.
const char *runtime_missing_options(const struct diagnosis *d, const char *options);

#endif

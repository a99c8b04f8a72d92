// Counts every sample of a dump, whatever is selected: what health needs to know of them.
#ifndef RECORDING_CENSUS_H
#define RECORDING_CENSUS_H

#include "recording/cadence.h"
#include "recording/reader.h"

struct event_total {
    uint64_t samples, weight;
};

// A zeroed one has seen nothing.
struct census {
    struct event_total totals[EVENT_COUNT];
    uint64_t ignored_samples, truncated_samples, broken_samples;
    uint64_t blocked_ns; // of the wall time
    struct cadence cadence;
};

// Takes each reading once. Also keeps the counts of the catalog's images, routines and runs.
void census_add(struct census *census, struct catalog *catalog, const struct reading *reading);
void census_free(struct census *census);

#endif

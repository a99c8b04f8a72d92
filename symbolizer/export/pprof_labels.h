// The text labels of pprof samples. Pyroscope makes a series of each combination of them, and a
// tenant may have 5,000, so what is sent there has fewer.
#ifndef EXPORT_PPROF_LABELS_H
#define EXPORT_PPROF_LABELS_H

#include "profile/profile.h"

enum {
    PPROF_LABEL_COUNT = 6,
    PPROF_MAX_SERIES = 1000,
};

struct pprof_labels {
    struct {
        const char *key, *text; // the text is empty if the row has none
    } items[PPROF_LABEL_COUNT];
};

// Which rows keep their labels on a server: those of the heaviest combinations.
struct pprof_series {
    bool *is_minor;     // by row
    size_t minor_count; // of combinations
};

struct pprof_series pprof_series_choose(const struct profile *profile);
void pprof_series_free(struct pprof_series *series);
// With `series`, as a server gets them. With NULL, in full.
struct pprof_labels pprof_labels_of(const struct profile *profile, size_t row,
                                    const struct pprof_series *series);

#endif

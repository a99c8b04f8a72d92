// The text labels of pprof samples: one for each dimension of whole samples. Pyroscope makes a
// series of each combination of them, and a tenant may have 5,000, so what is sent there has fewer.
#ifndef EXPORT_PPROF_LABELS_H
#define EXPORT_PPROF_LABELS_H

#include "profile/dimensions.h"

enum {
    PPROF_MAX_SERIES = 1000,
};

struct pprof_label {
    const char *key, *text; // the text is empty if the row has none
};

// Which rows keep their labels on a server: those of the heaviest combinations.
struct pprof_series {
    bool *is_minor;     // by row
    size_t minor_count; // of combinations
};

struct pprof_series pprof_series_choose(const struct profile *profile);
void pprof_series_free(struct pprof_series *series);
// With `series`, as a server gets them. With NULL, in full.
struct pprof_label pprof_label_of(const struct dimension *dimension, const struct profile *profile,
                                  size_t row, const struct pprof_series *series);

#endif

// Finds the function that a user means.
#ifndef VIEWS_LOOKUP_H
#define VIEWS_LOOKUP_H

#include "views/view.h"

// Tries `typed` as a label; as a short, full or linkage name; as a name without its namespaces; and
// as a name that a table cut with "..". Of several matches it takes the heaviest, and names the
// others on stderr. With none, the error has the nearest name.
bool lookup_function(const struct profile *profile, const struct view_options *options,
                     const char *typed, uint32_t *ret, struct error *err);

#endif

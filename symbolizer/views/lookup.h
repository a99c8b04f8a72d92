// Finds the function that a user means.
#ifndef VIEWS_LOOKUP_H
#define VIEWS_LOOKUP_H

#include "views/view.h"

// Of several that match equally well (see profile/name_match.h) it takes the heaviest, and names
// the others on stderr. With none, the error has the nearest name.
bool lookup_function(const struct profile *profile, const struct view_options *options,
                     const char *typed, uint32_t *ret, struct error *err);

#endif

// Tells apart functions that share a name, with the least text that does.
#ifndef PROFILE_UNIQUE_NAMES_H
#define PROFILE_UNIQUE_NAMES_H

#include "profile/profile.h"

// Sets the label of each function.
void label_functions(struct profile *profile);
// The compiler makes up to three functions of one destructor. "" for any other function.
const char *destructor_variant(const struct profile_function *function);

#endif

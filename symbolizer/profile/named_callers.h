// Says what a function without a name, such as libfoo.so.1+0x15b00, was called for.
#ifndef PROFILE_NAMED_CALLERS_H
#define PROFILE_NAMED_CALLERS_H

#include "profile/profile.h"

bool needs_named_caller(const struct profile *profile, const struct profile_function *function);
bool is_telling_caller(const struct profile *profile, const struct profile_function *function);
// By function, for those without a name: the nearest named one that it most often ran under, or
// else the one that created its thread. Of equals it is the first by name. NULL where there is
// none. Free the array.
const char **named_callers(const struct profile *profile);

#endif

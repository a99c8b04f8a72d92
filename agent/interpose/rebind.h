// Puts wrappers in the place of a library's functions after the loader has done its binding.
// Normal context, at start-up or under the loader's lock. Both steps return false if memory could
// not be made writable.
//
// Ordering: a host's call through its table acquires nothing. So the real functions are all noted
// first, and the mprotect() that comes before any change of a table lies between the two.
#ifndef INTERPOSE_REBIND_H
#define INTERPOSE_REBIND_H

#include "os/next.h"

#include <stdbool.h>
#include <stddef.h>

struct rebinding {
    const char *name;
    void *wrapper;
    void **real; // receives the function that the wrapper replaces
};

// The first step. Changes the definition's symbol, which settles all bindings still to come, and
// its library's own bindings.
bool rebind_library(const struct definition *definition, const struct rebinding *rebinding);
// The second. Changes the bindings that all other objects have made.
bool rebind_users(const struct rebinding *rebindings, size_t count);
// Both steps, for the definitions that the host's calls reach.
bool rebind_first_definitions(const struct rebinding *rebindings, size_t count);
// For an agent that came late: undoes all of them, also in the libraries that were loaded since.
// Calls nothing in libc.
void rebind_restore_all(void);

#endif

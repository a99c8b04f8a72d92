// Puts wrappers in the place of a library's functions after the loader has done its binding.
// Normal context, at start-up.
#ifndef INTERPOSE_REBIND_H
#define INTERPOSE_REBIND_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct rebinding {
    const char *name;
    void *wrapper;
    void **real; // receives the function that the wrapper replaces
};

// Changes the library's symbols, which settles all bindings still to come, and the bindings that
// have been made. Names that the library does not define are passed over.
bool rebind_all(const struct link_map *library, const struct rebinding *rebindings, size_t count);

#endif

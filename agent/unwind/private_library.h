// Maps a shared library where neither the loader nor the host can see it, and binds its imports to
// functions of the caller's choosing. Runs no constructor and loads no dependency. Normal context.
#ifndef UNWIND_PRIVATE_LIBRARY_H
#define UNWIND_PRIVATE_LIBRARY_H

#include "os/dynamic.h"

// Returns 0 or a negative errno. The library stays mapped for good.
int private_library_load(const char *path, uintptr_t (*import)(const char *name),
                         struct dynamic *ret);

#endif

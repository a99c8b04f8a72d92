// Maps a shared library where neither the loader nor the host can see it, and binds its imports to
// functions of the caller's choosing. Normal context.
//
// It loads no dependency and gives the library no thread-local storage, so the caller must keep out
// of code that needs any. A library that asks for anything else which is not done here is refused:
// constructors, indirect functions, changes to its code, or a tag or relocation of unknown meaning.
#ifndef UNWIND_PRIVATE_LIBRARY_H
#define UNWIND_PRIVATE_LIBRARY_H

#include "os/dynamic.h"

// The address to bind an import to; 0 refuses the library.
typedef uintptr_t import_fn(const char *name, bool is_variable);

// Returns 0, -ENOEXEC for a library that is refused, or another negative errno. One that was loaded
// stays mapped for good.
int private_library_load(const char *path, import_fn *import, struct dynamic *ret);
// The same for an open file.
int private_library_map(int fd, import_fn *import, struct dynamic *ret);

#endif

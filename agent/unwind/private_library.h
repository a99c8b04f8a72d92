// Maps a shared library where neither the loader nor the host can see it, and binds its imports to
// functions of the caller's choosing. Signal-safe, in shelter.
//
// It loads no dependency and gives the library no thread-local storage, so the caller must keep out
// of code that needs any. A library that asks for anything else which is not done here is refused:
// constructors, indirect functions, changes to its code, or a tag or relocation of unknown meaning.
#ifndef UNWIND_PRIVATE_LIBRARY_H
#define UNWIND_PRIVATE_LIBRARY_H

#include "os/dynamic.h"

enum {
    PRIVATE_LIBRARY_MAX_SEGMENTS = 24
};

struct private_library {
    char *base;             // NULL unless it is mapped
    struct dynamic dynamic; // once it is bound

    // The rest is private.
    size_t size, strings_size;
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[PRIVATE_LIBRARY_MAX_SEGMENTS];
    } start;
};

// The address to bind an import to; 0 refuses the library.
typedef uintptr_t import_fn(const char *name, bool is_variable);

// Returns 0, -ENOEXEC for a library that is refused, or another negative errno.
int private_library_open(const char *path, struct private_library *ret);
// The same for an open file.
int private_library_map(int fd, struct private_library *ret);
// Once, before any use, and it needs the file no more. False if the library is refused.
bool private_library_bind(struct private_library *library, import_fn *import);
void private_library_unmap(struct private_library *library);

#endif

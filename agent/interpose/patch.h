// Writes to the tables of a loaded object, which the loader has made read-only. Calls nothing in
// libc. The object must stay loaded meanwhile.
#ifndef INTERPOSE_PATCH_H
#define INTERPOSE_PATCH_H

#include "os/dynamic.h"

#include <link.h>

enum {
    PATCH_MAX_OPEN = 32
};

struct patch {
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *section;
    struct dynamic dynamic;
    bool has_failed; // memory could not be made writable
    // They stay writable until the end, since each change of protection interrupts every thread.
    uintptr_t open_pages[PATCH_MAX_OPEN];
    size_t open_count;
};

// False if the object has no symbols.
bool patch_begin(struct patch *ret, uintptr_t bias, const Elf64_Phdr *segments, size_t count);
// The same for one of the loader's list. Also false while that is still being loaded.
bool patch_begin_loaded(struct patch *ret, const struct link_map *library);
// Returns whether every write was made.
bool patch_end(struct patch *patch);

// Where the relocation has put a symbol's address, or NULL if it is of another kind.
uintptr_t *patch_slot_of(const struct patch *patch, const Elf64_Rela *relocation);
// Unless the host has put something else than `old` there.
void patch_slot(struct patch *patch, uintptr_t *slot, uintptr_t old, uintptr_t new);
// Makes the object's definition of `name` lead to `new`, if it leads to `old`.
void patch_symbol(struct patch *patch, const char *name, uintptr_t old, uintptr_t new);

#define FOR_EACH_RELOCATION(relocation, patch)                                                  \
    for (size_t table_ = 0; table_ < 2; table_++)                                               \
        for (const Elf64_Rela *(relocation) = (patch)->dynamic.relocations[table_],             \
                              *end_ = (relocation) + (patch)->dynamic.relocation_count[table_]; \
             (relocation) < end_; (relocation)++)

#endif

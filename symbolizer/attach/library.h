// A program or library as another process has it in memory. Its file is never opened: that may lie
// in a container, or have been replaced by an upgrade.
#ifndef ATTACH_LIBRARY_H
#define ATTACH_LIBRARY_H

#include "base/array.h"

#include <elf.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    LIBRARY_MAX_SEGMENTS = 32
};

struct span {
    uint64_t start, end;
};

struct library {
    pid_t tid; // through which it is read
    uint64_t bias;
    struct span extent;
    Elf64_Ehdr header;
    Elf64_Phdr segments[LIBRARY_MAX_SEGMENTS];
    uint64_t symbols, strings, gnu_hash, sysv_hash;
    struct span relocations[2];
};

struct relocation_list {
    Elf64_Rela *items;
    size_t count, capacity;
};

// False unless a 64-bit ELF header lies at `address`.
bool library_read(struct library *ret, pid_t tid, uint64_t address);
// Its own definition of `name`; empty if there is none. That of a thread-local variable is an
// offset.
struct span library_find(const struct library *library, const char *name);
// Those of one type; to be freed with array_free().
struct relocation_list library_relocations(const struct library *library, unsigned type);
// What the loader has bound its relocation of this type for `name` to, if that is in `owner`. Else
// 0.
uint64_t library_binding(const struct library *library, unsigned type, const char *name,
                         const struct library *owner);
// The address of `size` unused bytes at the end of the last page of its code, or 0.
uint64_t library_spare_code(const struct library *library, size_t size);

static inline bool span_holds(struct span span, uint64_t address)
{
    return address >= span.start && address < span.end;
}

#define FOR_EACH_SEGMENT(segment, library)                  \
    for (const Elf64_Phdr *(segment) = (library)->segments; \
         (segment) < (library)->segments + (library)->header.e_phnum; (segment)++)

#endif

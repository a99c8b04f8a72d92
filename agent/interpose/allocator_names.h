// What the functions of the common allocators are called, and what their arguments mean.
#ifndef INTERPOSE_ALLOCATOR_NAMES_H
#define INTERPOSE_ALLOCATOR_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum name_group {
    NAMES_STANDARD = 1 << 0,
    NAMES_EXTENDED = 1 << 1,
    NAMES_OPERATORS = 1 << 2, // new and delete, spelled out
    NAMES_MANGLED = 1 << 3,
    NAMES_OF_HEAPS = 1 << 4,
    NAMES_OF_TBB = 1 << 5,
    NAMES_OF_RPMALLOC = 1 << 6,
};

// A library has a family if it defines the `mark`. A function's name is the prefix and a stem.
struct allocator_family {
    const char *prefix, *mark; // a NULL prefix ends the table
    unsigned groups;           // enum name_group
    uint8_t skipped;           // leading arguments, which name a heap
};

// Arguments are counted from 1; 0 is none.
struct allocator_shape {
    const char *stems; // each ends with a space. NULL ends the table
    enum name_group group;
    uint8_t freed, size, count;
    bool fills_first; // returns an error, and the address through its first argument
    bool frees_heap;
};

extern const struct allocator_family allocator_families[];
extern const struct allocator_shape allocator_shapes[];

#endif

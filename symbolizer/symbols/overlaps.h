// Finds all the ranges that hold an address, among ones that may be added at any time. A zeroed
// index is empty.
#ifndef SYMBOLS_OVERLAPS_H
#define SYMBOLS_OVERLAPS_H

#include "base/map.h"
#include "base/stack_tree.h"

struct overlap {
    uint64_t start, end;
    uint32_t number;
    uint32_t earlier; // the entry before it in its cell, plus one
};

struct overlaps {
    uint32_t count;
    uint64_t used_scales;
    struct map latest; // from a cell and its scale to an entry, plus one
    ARRAY(struct overlap) entries;
};

// Ranges are numbered from 0 as they come. An empty one holds nothing.
void overlaps_add(struct overlaps *index, uint64_t start, uint64_t end);
// Replaces the list's content with their numbers, the latest first.
void overlaps_find(const struct overlaps *index, uint64_t address, struct id_list *ret);
void overlaps_free(struct overlaps *index);

#endif

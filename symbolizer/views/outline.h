// The rows of a call tree that are worth showing.
#ifndef VIEWS_OUTLINE_H
#define VIEWS_OUTLINE_H

#include "profile/call_tree.h"

struct outline_row {
    uint32_t node;  // 0 for the cold siblings that were folded into this row
    uint32_t depth; // 0 for a child of the root
    uint32_t folded_count;
    bool is_first, is_last; // among the rows with the same parent
    uint64_t total;
};

// In the order of reading. Release it with array_free().
struct outline {
    struct outline_row *items;
    size_t count, capacity;
};

// Keeps `levels` levels, and folds branches with less than `min_percent` of the tree, which must
// be in the order of weight.
struct outline outline_make(const struct call_tree *tree, uint64_t levels, double min_percent);

#endif

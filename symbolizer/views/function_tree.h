// Stacks merged into a tree of functions, and the outline of it that is worth showing.
// A function that calls itself directly is one node.
#ifndef VIEWS_FUNCTION_TREE_H
#define VIEWS_FUNCTION_TREE_H

#include "views/view.h"

enum tree_kind {
    TREE_WHOLE,
    // These two grow from the innermost call of one function, so that each stack counts once.
    TREE_CALLERS,
    TREE_CALLEES,
};

struct function_node {
    uint32_t function, parent;
    uint32_t first_child, child_count; // into the tree's `children`
    uint64_t total, self;
    // The heaviest line that makes the call between this node and its parent, of site_count.
    struct source_line site;
    uint64_t site_weight;
    uint32_t site_count;
    bool is_inlined; // in every stack
    bool is_recursive;
};

struct function_tree {
    ARRAY(struct function_node) nodes; // node 0 stands above the roots, and is no function
    uint32_t *children;                // each node's together, heaviest first
};

// `function` is ignored for TREE_WHOLE.
struct function_tree function_tree_build(const struct profile *profile,
                                         const struct view_options *options, enum tree_kind kind,
                                         uint32_t function);
void function_tree_free(struct function_tree *tree);

struct outline_row {
    const struct function_node *node; // NULL for the cold siblings that were folded into this row
    uint32_t depth;                   // 0 for a root
    uint32_t folded_count;
    uint64_t total;
    bool is_first, is_last; // among the rows with the same parent
};

// In the order of reading. Release it with array_free().
struct outline {
    struct outline_row *items;
    size_t count, capacity;
};

// Keeps `levels` levels, and folds branches with less than `min_percent` of the tree.
struct outline function_tree_outline(const struct function_tree *tree, uint64_t levels,
                                     double min_percent);

#endif

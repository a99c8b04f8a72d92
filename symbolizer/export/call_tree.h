// Stacks merged by function name, with inlined functions as nodes of their own. A tree can hold two
// profiles side by side, for comparing them. It borrows from its profiles.
#ifndef EXPORT_CALL_TREE_H
#define EXPORT_CALL_TREE_H

#include "base/intern.h"
#include "base/map.h"
#include "export/export.h"

enum {
    CALL_TREE_SIDES = 2
};

// Node 0 is the root, and stands for "none" in links. A parent comes before its children.
struct call_node {
    uint32_t parent, depth;
    uint32_t first_child, next_sibling; // by name, once the tree is finished
    const char *name;
    const struct profile_function *function; // NULL for the root and for headings
    const char *module;                      // or ""
    bool is_inlined;                         // in every stack that passes here
    uint64_t self[CALL_TREE_SIDES];
    // Once the tree is finished.
    uint64_t total[CALL_TREE_SIDES];
    double variance; // of the difference between the totals
};

enum call_naming {
    NAME_PLAINLY,  // functions of one name are merged
    NAME_UNIQUELY, // by their labels
};

struct call_tree {
    ARRAY(struct call_node) nodes;

    // The rest is private.
    enum call_naming naming;
    const struct profile *profile; // that `known` speaks of
    struct interner names;
    struct map children; // parent and name -> node
    struct map known;    // stack and the node above it -> node
    ARRAY(uint32_t) pending;
};

void call_tree_init(struct call_tree *tree, enum call_naming naming);
void call_tree_free(struct call_tree *tree);

// Each finds or adds a node below `parent`. A heading is no function, and is shown in brackets.
uint32_t call_tree_heading(struct call_tree *tree, uint32_t parent, const char *text);
uint32_t call_tree_stack(struct call_tree *tree, uint32_t parent, const struct profile *profile,
                         uint32_t stack);
// Adds every row's weight to one side, under a heading for each of `groups`.
void call_tree_add(struct call_tree *tree, const struct profile *profile, size_t side,
                   unsigned groups);
// Links the children and sums the totals. Call it once, last.
void call_tree_finish(struct call_tree *tree);

// The next node in depth-first order, or 0 after the last. `descend` false skips the children.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);

#endif

// Numbers distinct stacks by keeping them as a tree, in which they share their outer frames.
// A frame is any number. Stack 0 is the empty one, and a caller's number is below its callees'.
#ifndef BASE_STACK_TREE_H
#define BASE_STACK_TREE_H

#include "base/array.h"

#include <stdint.h>

// For the macros of base/array.h.
struct id_list {
    uint32_t *items;
    size_t count, capacity;
};

struct stack_node {
    uint32_t caller, frame;
};

struct stack_tree {
    ARRAY(struct stack_node) nodes; // by stack number
    uint32_t *slots;                // a stack number, or 0
    size_t slot_count;
    struct id_list path; // the stacks that lead to the last one added, outermost first
};

void stack_tree_init(struct stack_tree *tree);
void stack_tree_free(struct stack_tree *tree);

// The stack of one frame under `caller`. A new one gets the number that nodes.count had.
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t caller, uint32_t frame);
// The stack of `count` frames, leaf first. Frames that repeat the last stack's cost no look-up.
uint32_t stack_tree_add(struct stack_tree *tree, const uint32_t *frames, size_t count);
// Appends a stack's frames, leaf first.
void stack_tree_list(const struct stack_tree *tree, uint32_t stack, struct id_list *list);

#endif

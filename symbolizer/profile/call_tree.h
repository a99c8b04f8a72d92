// A profile's stacks merged into a tree, for every view and export that shows one. It borrows from
// its profile.
//
//     struct call_tree tree;
//     call_tree_init(&tree, profile, (struct call_tree_options){.key = CALL_KEY_NAME});
//     call_tree_add_rows(&tree, NULL);
//     call_tree_finish(&tree, CALL_ORDER_NAME);
//     for (uint32_t node = 0; (node = call_tree_next(&tree, node, true));)
//         ...
//     call_tree_free(&tree);
#ifndef PROFILE_CALL_TREE_H
#define PROFILE_CALL_TREE_H

#include "base/map.h"
#include "base/stack_tree.h"
#include "profile/source_frames.h"

// Frames with one key and one parent are one node.
enum call_key {
    CALL_KEY_FUNCTION, // its index in the profile
    CALL_KEY_NAME,     // merges the functions that share a name
    CALL_KEY_LINE,     // its number in the tree's `source_frames`
    CALL_KEY_GIVEN,    // see call_tree_switch_profile()
};

enum call_direction {
    TOWARDS_CALLEES,
    TOWARDS_CALLERS,
};

struct call_tree_options {
    enum call_key key;
    enum call_direction direction;
    // Paths start at the innermost call of this function, so that each stack counts once, and
    // stacks without it are left out. NULL for whole stacks.
    const struct profile_function *start;
    bool merges_recursion; // a function that calls itself directly is one node
    bool hides_inlined;    // inlined code belongs to the function that holds it
    bool has_call_lines;
    bool has_only_paths; // saves the memory of `nodes`; such a tree takes no weights
};

// What the nodes with one key stand for.
struct call_subject {
    const char *name;
    const struct profile_function *function; // NULL for the root, a heading and a given key
    uint32_t key;
};

// Node 0 is the root, and stands for "none" in links. A parent comes before its children.
struct call_node {
    uint32_t parent, depth;
    uint32_t first_child, next_sibling; // once the tree is finished
    bool is_inlined;                    // in every stack that passes here
    bool is_recursive;                  // a call of itself was merged into it
    uint64_t self;                      // of the stacks whose leaf it is
    uint64_t total;                     // once the tree is finished
};

// The lines that make the call between a node and its parent.
struct call_lines {
    struct source_line heaviest;
    uint64_t heaviest_weight;
    uint32_t count;
};

struct call_tree {
    struct stack_tree paths; // by node; a frame is a subject
    ARRAY(struct call_subject) subjects;
    ARRAY(struct call_node) nodes;
    ARRAY(struct call_lines) call_lines; // by node, if asked for
    struct source_frames source_frames;  // for CALL_KEY_LINE

    // The rest is private.
    struct call_tree_options options;
    const struct profile *profile;
    const uint32_t *given_keys;
    struct interner names, headings;
    struct id_list subject_of_key, subject_of_function, subject_of_heading; // 0 while unknown
    struct known_stack *known;                                              // by stack
    struct map line_weights; // by line and node; a node's heaviest line is not kept up here
    struct id_list pending;
    struct frame_list frames;
};

void call_tree_init(struct call_tree *tree, const struct profile *profile,
                    struct call_tree_options options);
void call_tree_free(struct call_tree *tree);
// For CALL_KEY_GIVEN, with which a tree holds several profiles: stacks are now this one's, and
// `keys` has a small number for each of its functions. Both must last while stacks are added. A
// subject is named by its first function's label, so rename it if that profile ends early.
void call_tree_switch_profile(struct call_tree *tree, const struct profile *profile,
                              const uint32_t *keys);

// Finds or adds a node that is no function, and is shown in brackets.
uint32_t call_tree_add_heading(struct call_tree *tree, uint32_t parent, const char *text);
// Finds or adds a stack's path below `parent`, and returns its last node; `parent` if the stack is
// left out. It is quickest for one parent at a time.
uint32_t call_tree_add_stack(struct call_tree *tree, uint32_t parent, uint32_t stack,
                             uint64_t weight);
// Adds each row's stack and weight below its node in `parents`, or for NULL below the root.
void call_tree_add_rows(struct call_tree *tree, const uint32_t *parents);

enum call_order {
    CALL_ORDER_NAME,
    CALL_ORDER_WEIGHT, // heaviest first, then by name
};

// Sums the totals and links the children. Call it once, last.
void call_tree_finish(struct call_tree *tree, enum call_order order);
// The next node in depth-first order, or 0 after the last. `descend` false skips the children.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);

static inline const struct call_subject *call_tree_subject(const struct call_tree *tree,
                                                           uint32_t node)
{
    return &tree->subjects.items[tree->paths.nodes.items[node].frame];
}

#endif

// The processes of a recording under their parents, in time.
#ifndef ANALYSIS_PROCESS_TREE_H
#define ANALYSIS_PROCESS_TREE_H

#include "profile/profile.h"
#include "recording/catalog.h"

struct process_node {
    uint32_t parent, first_child,
        next_sibling; // or NO_INDEX; children come in the order of their start
    uint32_t depth;
    uint64_t start_ns, end_ns;
    uint64_t cpu_ns, family_cpu_ns; // the latter with its descendants in the tree
    uint64_t weight;                // of its samples in the profile
    bool is_in_tree;
    // The run ended with this chain: of some children the last to end, then the last to end before
    // that one began, and so on.
    bool is_on_chain;
};

struct process_tree {
    const struct catalog *catalog;
    struct process_node *nodes; // by the catalog's process, and then the root
    uint32_t root;
    size_t count; // of the processes in the tree
    uint64_t begin_ns, end_ns;
};

// `profile` tells processes apart. With a selector of samples, only those that have one are in the
// tree, and their ancestors.
struct process_tree process_tree_make(const struct recording *recording,
                                      const struct profile *profile);
void process_tree_free(struct process_tree *tree);
// In the order of reading, from the root on; NO_INDEX after the last.
uint32_t process_tree_next(const struct process_tree *tree, uint32_t node, bool descend);

// How many processes were alive without a living child: the jobs, and not what started them.
struct process_load {
    size_t most;
    double mean;
};

// Also fills `slices` with the mean in so many equal parts of the tree's time.
struct process_load process_tree_load(const struct process_tree *tree, double *slices,
                                      size_t slice_count);

#endif

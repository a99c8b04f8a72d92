// The call paths of two sides in one tree, for the differential flame graphs. Each path has the
// width of its greater side.
#ifndef EXPORT_DIFF_GRAPH_H
#define EXPORT_DIFF_GRAPH_H

#include "profile/call_tree.h"
#include "profile/pairing.h"

#include <stdio.h>

// A node's own until the graph is finished, and then with those of its children.
struct path_weights {
    uint64_t sides[SIDE_COUNT];
    double variance; // of their difference
};

struct diff_graph {
    struct call_tree tree;
    struct pairing pairing;
    const struct profile *after;
    size_t run_count, runs_added;
    ARRAY(struct path_weights) weights; // by node, for the paths of the merged profiles
    double *by_run; // for each of those, its weight in each run; only for several runs
    const struct spread_plan *plan;
};

// The profiles are of the same event, each with its runs merged, and must outlive the graph. Call
// paths are matched through profile/pairing.h, and compared in absolute units.
struct diff_graph *diff_graph_create(const struct profile *before, const struct profile *after,
                                     size_t run_count);
// Accepts NULL.
void diff_graph_destroy(struct diff_graph *graph);
// Takes every run, in the order of base/spread.h.
void diff_graph_add_run(struct diff_graph *graph, enum side side, const struct profile *run);
// Once, after the last run. The plan must outlive the graph.
void diff_graph_finish(struct diff_graph *graph, const struct spread_plan *plan);
// How far chance may set a node's two totals apart.
uint64_t diff_graph_noise(const struct diff_graph *graph, uint32_t node);

#endif

// The differential flame graph: what grew is red, what shrank is blue.
#ifndef EXPORT_DIFF_SVG_H
#define EXPORT_DIFF_SVG_H

#include "base/spread.h"

#include <stdio.h>

struct diff_graph;
struct profile;

// The profiles are of the same event, each with its runs merged, and must outlive the graph. Call
// paths are matched through profile/pairing.h, and compared in absolute units.
struct diff_graph *diff_graph_create(const struct profile *before, const struct profile *after,
                                     size_t run_count);
// Accepts NULL.
void diff_graph_destroy(struct diff_graph *graph);
// Takes every run, in the order of base/spread.h.
void diff_graph_add_run(struct diff_graph *graph, enum side side, const struct profile *run);
// Writes one static SVG; call it once. Write errors are left on `out`, for whoever closes it.
void diff_graph_write_svg(struct diff_graph *graph, const struct spread_plan *plan, FILE *out);

#endif

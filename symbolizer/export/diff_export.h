// The files that diff can write.
#ifndef EXPORT_DIFF_EXPORT_H
#define EXPORT_DIFF_EXPORT_H

#include "export/diff_graph.h"
#include "views/comparison.h"

struct diff_request {
    // Both are finished.
    const struct diff_graph *graph;
    const struct comparison *comparison;
    struct text_list selectors; // as they were typed: for each its name, and its value or NULL
};

// Write errors are left on `out`, for whoever closes it.
typedef void diff_writer(const struct diff_request *request, FILE *out);

diff_writer diff_svg_write, diff_html_write;

#endif

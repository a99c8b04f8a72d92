// The differential flame graph: what grew is red, what shrank is blue.
#ifndef EXPORT_DIFF_SVG_H
#define EXPORT_DIFF_SVG_H

#include <stdio.h>

struct profile;

// Writes one static SVG of two profiles of the same event. Call paths are matched by function name
// and compared in absolute units. Write errors are left on `out`, for whoever closes it.
void diff_svg_write(const struct profile *before, const struct profile *after, FILE *out);

#endif

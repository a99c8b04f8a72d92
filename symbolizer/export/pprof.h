// pprof in parts, for servers that limit the size of an upload.
#ifndef EXPORT_PPROF_H
#define EXPORT_PPROF_H

#include "export/export.h"
#include "export/pprof_labels.h"

// Writes a whole pprof file of as many rows, from `first_row` on, as fit Pyroscope's default
// limits; at least one. Returns the first row that is left.
size_t pprof_write_part(const struct export_request *request, const struct pprof_series *series,
                        size_t first_row, FILE *out);

#endif

// Tells which descriptors of the host are io_uring's, or another kind's without a file.
// Signal-safe.
#ifndef SIGNALS_RING_FILES_H
#define SIGNALS_RING_FILES_H

#include <stdbool.h>

// `kind` is how its link in /proc begins.
bool ring_files_is_open_as(long fd, const char *kind);
// The one descriptor of that kind; -1 if there are none or several. In shelter.
long ring_files_find_only(const char *kind);

#endif

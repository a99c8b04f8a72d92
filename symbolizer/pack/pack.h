// Stores in a dump all that its views need from binaries and perf maps.
#ifndef PACK_PACK_H
#define PACK_PACK_H

#include "base/error.h"
#include "symbols/symbols.h"

struct pack_summary {
    size_t files;           // that the name stands for
    size_t facts, bytes;    // newly stored
    size_t unnamed_modules; // binaries that are stale, missing or unreadable
};

// Appends to each file that `name` stands for, so that each can be read alone; writers may still be
// running. With an `output`, leaves them as they are and writes one packed copy of them all. What
// was packed before is not stored again. Prints the warnings of the modules that it had to read.
// `options` may be NULL.
bool pack_dump_summarized(const char *name, const char *output,
                          const struct symbols_options *options, struct pack_summary *summary,
                          struct error *err);

// The same for a run that has just ended, whose warnings and downloads can wait for its report.
bool pack_dump(const char *name, const char *output, const struct symbols_options *options,
               struct error *err);

#endif

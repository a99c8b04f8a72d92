// Keeps this process's way to the dump open, whatever the host does to its descriptors and whoever
// moves, empties or deletes the file. Signal-safe, in shelter. For whoever has the dump: see
// control/writer.h.
#ifndef OUTPUT_DUMP_FILE_H
#define OUTPUT_DUMP_FILE_H

#include "output/claim.h"

// Claims the dump for a run's first process, which may change process.run. Warns on failure.
bool dump_file_begin_run(void);
// Runs `use`, perhaps on another thread, with the file that takes the data now.
// Returns 0, or the failure that kept it from running.
int dump_file_write(void (*use)(struct open_dump *dump, void *argument), void *argument);
// The run's control word; 0 if it cannot be read. `is_recent`: as the last write saw it will do.
uint64_t dump_file_control_word(bool is_recent);
// Gets back a descriptor that the host closed, while that can still be done. The writer thread has
// its own, so with that this does nothing.
void dump_file_secure(void);
// Trades the parcel for a descriptor of the dump itself. On a thread of the host's.
void dump_file_unwrap(void);
// The descriptor that is kept, or -1. With SAMPLER_WRITER=thread it is a parcel (os/parcel.h), and
// any thread may ask.
int dump_file_descriptor(void);
const char *dump_file_path(void);
// Warns of a failure to write. If it `is_quiet`, or another process of the run has warned, only the
// dump is told. `dump` may be NULL.
void dump_file_warn(const struct open_dump *dump, int failure, bool is_quiet);
void dump_file_after_fork(void);

#endif

// Drains the rings into chunks and appends those to the dump. Signal-safe, in shelter, under the
// store lock. While the dump cannot be opened the samples stay in their rings; those in a chunk
// that could not be written are counted as lost.
#ifndef OUTPUT_FLUSH_H
#define OUTPUT_FLUSH_H

#include "format/records.h"
#include "store/thread.h"

// Each returns false if something could not be written.
// Announces a new process image. Takes no samples.
bool flush_start(void);
bool flush_all(void);
// For a thread that is ending.
bool flush_thread(struct thread *thread);
bool flush_end(enum end_kind kind, int exit_status);

// Whether any ring holds something.
bool flush_has_samples(void);
void flush_after_fork(void);

#endif

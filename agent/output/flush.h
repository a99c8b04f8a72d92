// Drains the backlog and the rings into the dump, a batch at a time. While the dump cannot be
// opened the samples stay where they are; those in a batch that could not be written are counted as
// lost. Signal-safe, in shelter. For whoever has the dump: see control/writer.h. The store lock is
// taken to fill a batch, and not to write it.
#ifndef OUTPUT_FLUSH_H
#define OUTPUT_FLUSH_H

#include "format/records.h"
#include "store/thread.h"

// Each returns false if something could not be written.
// Announces a new process image. Takes no samples.
bool flush_start(void);
bool flush_all(void);
// Stops early if the disk has kept the host waiting for too long. The next call goes on from there.
bool flush_within_budget(void);
// Only the backlog, and the ring of a thread that is ending, unless that is NULL.
bool flush_ended(struct thread *thread);
bool flush_end(enum end_kind kind, int exit_status);

// The rest is under the store lock.
// Call before a thread leaves the list.
void flush_forget_thread(const struct thread *thread);
// Whether the backlog or any ring holds something.
bool flush_has_samples(void);
void flush_after_fork(void);

#endif

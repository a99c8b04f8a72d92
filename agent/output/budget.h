// Times every access to the dump, and says when the host has waited enough for the disk. Only an
// access in which the thread slept counts, so a busy CPU does not pass for a slow disk.
// Signal-safe. For whoever has the dump: see control/writer.h.
#ifndef OUTPUT_BUDGET_H
#define OUTPUT_BUDGET_H

#include "format/records.h"

// Each has a budget of its own, as a disk that is slow to write often still reads from its cache.
enum access {
    ACCESS_WRITE,
    ACCESS_POLL,
    ACCESS_COUNT,
};

// Whether a thread of the host may make such an access now.
bool budget_allows(enum access access, uint64_t now);
// Counts a flush that the budget did not allow.
void budget_postpone_flush(void);
// The calling thread is the agent's own, so its waits are not the host's.
void budget_exempt_thread(void);

void budget_begin(enum access access);
// Whether the access in progress has kept the host waiting for longer than it ever should.
bool budget_is_overdrawn(void);
void budget_end(void);
// Within an access, these bracket what one thread does of it. Begin and end imply them.
void budget_watch_thread(void);
void budget_leave_thread(void);

// Fills in the status's fields about the disk, and takes them back if it could not be written.
void budget_take_status(struct status_record *status);
void budget_return_status(const struct status_record *status);
// The child knows how slow the disk is, but has not waited for it.
void budget_after_fork(void);

#endif

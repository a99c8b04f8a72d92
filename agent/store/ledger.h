// Accounts for everything that is not a sample in the dump, so that a report can say what is
// missing and why. Signal-safe.
//
// Ordering: every count is an atomic of its own, and publishes nothing else.
#ifndef STORE_LEDGER_H
#define STORE_LEDGER_H

#include "format/records.h"
#include "store/thread.h"

#define NOT_COUNTED(name, merge)
#define LEDGER_COUNTS(apply) STATUS_FIELDS(NOT_COUNTED, apply)

// Any thread adds to these at any time. Each becomes a field of the next status record.
struct ledger {
    _Atomic uint64_t timer_sources;
#define DECLARE(name) _Atomic uint64_t name;
    LEDGER_COUNTS(DECLARE)
#undef DECLARE
};

extern struct ledger ledger;

void ledger_add_lost(struct sample_counts lost);
void ledger_add_overwritten(struct sample_counts overwritten);
// For CPU time that no sample will stand for. A run without the cpu event keeps no such account.
void ledger_add_unsampled(uint64_t cpu_ns);
// For CPU time that a thread used before it had its timer.
void ledger_book_thread_start(uint64_t cpu_ns);
// Moves the thread's account up to `cpu_ns` on its clock, and returns how far that was.
uint64_t ledger_account_until(struct thread *thread, uint64_t cpu_ns);

// The rest is under the store lock.
// Starts from nothing, and notes in `ret` where the kernel's accounts stand. A fork child's time is
// booked from its very start.
void ledger_open(bool is_forked, struct process_record *ret);
// Books the process's CPU time since the last call as active or as paused.
void ledger_book_process_time(void);
// Books the CPU time that the thread has used since its last sample as uncovered.
void ledger_settle_thread(struct thread *thread);
struct status_record ledger_take_status(uint64_t now, bool is_last);
// For a status that could not be written.
void ledger_return_status(const struct status_record *status);
// False when there is no more.
bool ledger_take_uncovered(frame_t *routine, uint64_t *cpu_ns);

#endif

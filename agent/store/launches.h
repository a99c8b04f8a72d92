// Notes of programs that will probably not join the run, until a flush writes them. Signal-safe and
// lock-free, so that a vfork child can leave one for its parent. A fork child starts with none.
//
// Ordering: a note belongs to whoever has acquired its loan. The kernel releases that at the exec,
// and the flush acquires it as lapsed.
#ifndef STORE_LAUNCHES_H
#define STORE_LAUNCHES_H

#include "format/records.h"
#include "os/loan.h"

enum {
    // For each process image and file. They name the programs; the kernel's accounts hold the time.
    LAUNCHES_PER_PROGRAM = 4,
    LAUNCHES_MAX_PROGRAMS = 256,
};

// Copies the record into a note that the thread `tid` holds, and that is due once its loan lapses.
// NULL if enough has been noted. A path that is too long loses its beginning.
struct loan *launches_note(const struct launch_record *record, pid_t tid);
// For an exec that failed.
void launches_withdraw(struct loan *note);

// These two are called under the store lock.
void launches_take_due(void (*emit)(const struct record *record));
// Allows every program its notes again, for another file.
void launches_start_over(void);

#endif

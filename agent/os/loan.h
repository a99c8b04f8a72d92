// Lends memory to a vfork child, which never gives it back: once its exec works it is gone, and the
// memory stays with the parent. A loan is a robust futex, so the kernel marks it as lapsed when its
// holder execs or dies, before the parent wakes. Signal-safe and lock-free.
//
// Ordering: taking a loan acquires the memory, and ending it releases that.
#ifndef OS_LOAN_H
#define OS_LOAN_H

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    LOAN_FREE = 0,
    LOAN_LAPSED = FUTEX_OWNER_DIED,
};

struct loan {
    struct robust_list link;
    atomic_uint holder; // a tid, or one of the above
};

// Takes the loan for the thread `tid`, if it is in this state.
static inline bool loan_take(struct loan *loan, unsigned state, pid_t tid)
{
    return atomic_load(&loan->holder) == state &&
           atomic_compare_exchange_strong(&loan->holder, &state, (unsigned)tid);
}

static inline void loan_end(struct loan *loan, unsigned state)
{
    atomic_store(&loan->holder, state);
}

// The calling thread, `tid`, is a process that libc has not set up, as a vfork child is. Only such
// a one has no robust futexes of its own.
bool loans_are_possible(pid_t tid);
// Has the caller's loans lapse when it execs or dies. `first` may be NULL, and `head` must last as
// long as the loan `last` does.
void loans_watch(struct robust_list_head *head, struct loan *first, struct loan *last);
void loans_stop_watching(void);

#endif

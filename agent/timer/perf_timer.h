// A perf task-clock event that signals a thread at other moments than the tick, in user mode only.
// Signal-safe. It holds no descriptor, and lasts as long as one page of it is mapped.
//
// If the kernel cannot queue our signal it sends SIGIO, which kills. So each event fires a bounded
// number of times, none is used under a low limit, and a stray SIGIO is caught.
#ifndef TIMER_PERF_TIMER_H
#define TIMER_PERF_TIMER_H

#include "store/thread.h"

enum {
    AUDIT_SIGNALS = 20 // of the event that a thread gets while timers.is_audited
};

// Decides from the settings whether perf is wanted.
void perf_timer_init(void);
// Undoes that, once every event is stopped.
void perf_timer_end(void);
// For every thread.
bool perf_timer_is_wanted(void);
// For a thread that the tick cannot sample fairly.
bool perf_timer_is_on_call(void);
// In shelter; for another thread, under the store lock. Replaces its event, if it has one. False
// leaves the thread on its POSIX timer.
bool perf_timer_start(struct thread *thread);
// From any thread.
void perf_timer_stop(struct thread *thread);
bool perf_timer_sent(const siginfo_t *info);
// That signal was the event's last.
bool perf_timer_is_spent(const siginfo_t *info);
// Call before RLIMIT_SIGPENDING becomes `limit`.
void perf_timer_heed_limit(uint64_t limit);

// Catches SIGIO if that has its default action and perf is in use.
void perf_timer_guard_sigio(void);
bool perf_timer_is_guard(void (*handler)(int));

#endif

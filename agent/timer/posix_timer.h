// The CPU timer that every thread has. It runs on the clock that counts the ticks which found the
// thread running, so each tick has the same chance to give a sample, whatever came before it.
// Signal-safe.
#ifndef TIMER_POSIX_TIMER_H
#define TIMER_POSIX_TIMER_H

#include "store/thread.h"
#include "timer/timer_break.h"

// For the calling thread. Warns on failure.
void posix_timer_start(struct thread *thread);
// Sets the pace for the present state: sampling, or just often enough to notice a resume.
// Any thread may call it, under the store lock.
void posix_timer_arm(struct thread *thread);
void posix_timer_stop(struct thread *thread);
bool posix_timer_sent(const siginfo_t *info);

struct expiry {
    uint64_t charged_ns; // to the thread, by the ticks since the signal before
    // None for most signals at a low rate, and several if the signal had to wait.
    uint64_t samples_due;
};

// Call once for each signal.
struct expiry posix_timer_read_signal(struct thread *thread, const siginfo_t *info);

// For the calling thread's own timer. What falls due in between is signalled at the end.
struct timer_break posix_timer_suspend(const struct thread *thread);
void posix_timer_resume(const struct timer_break *pause);

#endif

// The CPU timer that every thread has. The kernel checks it on its tick. Signal-safe.
#ifndef TIMER_POSIX_TIMER_H
#define TIMER_POSIX_TIMER_H

#include "store/thread.h"

// For the calling thread. Warns on failure.
void posix_timer_start(struct thread *thread);
// Sets the pace for the present state: sampling, or just often enough to notice a resume.
// Any thread may call it, under the store lock.
void posix_timer_arm(struct thread *thread);
void posix_timer_stop(struct thread *thread);
bool posix_timer_sent(const siginfo_t *info);
// At a low rate the timer fires more often than it samples. Call once for each signal.
bool posix_timer_is_due(struct thread *thread);

#endif

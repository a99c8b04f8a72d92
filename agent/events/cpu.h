// Turns timer signals into samples whose weights add up to the thread's CPU time. Signal-safe.
#ifndef EVENTS_CPU_H
#define EVENTS_CPU_H

#include "store/thread.h"

// From the handler, with all signals blocked. False if the signal did not come from our timers.
bool cpu_handle_signal(const siginfo_t *info, const ucontext_t *context);
// Starts sampling the thread, whose clock is accounted for up to `accounted_ns`. Under the
// store lock.
void cpu_begin_thread(struct thread *thread, uint64_t accounted_ns);
void cpu_end_thread(struct thread *thread);

#endif

// Ticks are a fair sample only of work that is not in step with them. This finds the sleeping
// threads whose work may be, and has perf sample them for as long as that lasts. It passes each
// tick on to spinners.h, which does the same for those that spin. Signal-safe.
#ifndef EVENTS_LOCKSTEP_H
#define EVENTS_LOCKSTEP_H

#include "store/thread.h"

// In shelter, for the calling thread.
// At each tick, before timers.last_cpu_ns moves on. Returns whether the thread has slept since.
bool lockstep_see_tick(struct thread *thread, uint64_t now, uint64_t cpu_ns);
// At the end of a signal that came at `began`.
void lockstep_end_signal(struct thread *thread, uint64_t began);

// In any context, after a wait that may pace a loop. A thread that always sleeps through the tick
// gets no signal, so this is the only way to find it.
void lockstep_after_wait(void);

#endif

// A loop that spins until its next turn never sleeps, and to ticks that are in step with it, it
// looks like any hot code. This finds such threads, and calls perf for them or else books their
// time as in step. Signal-safe.
#ifndef EVENTS_SPINNERS_H
#define EVENTS_SPINNERS_H

#include "store/thread.h"

// In shelter, for the calling thread.
// At each tick's signal, with the switches since the one before. Before timers.last_cpu_ns moves
// on.
void spinners_see_tick(struct thread *thread, uint64_t now, uint64_t cpu_ns,
                       struct switches switches);
// At the end of any signal of ours.
void spinners_end_signal(uint64_t now);
// With each sample of a tick or of perf.
void spinners_see_sample(struct thread *thread, const struct sample *sample);
// With the stack at a perf signal, while timers.is_audited.
void spinners_audit(struct thread *thread, const struct sample *sample);

#endif

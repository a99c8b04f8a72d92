// A stint is the time for which perf samples a thread that seems to be in step with the tick.
// Signal-safe. In shelter; for another thread, under the store lock.
#ifndef EVENTS_STINT_H
#define EVENTS_STINT_H

#include "store/thread.h"

static inline bool stint_is_on(const struct thread *thread)
{
    return thread->timers.perf_page && !thread->timers.is_audited;
}

// For a sign of lockstep at `cpu_ns` on the thread's clock. Returns whether perf has only now begun
// to sample the thread.
bool stint_renew(struct thread *thread, uint64_t cpu_ns);
void stint_renew_for_good(struct thread *thread);
// Ends an audit too.
void stint_end(struct thread *thread);

#endif

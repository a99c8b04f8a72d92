#include "events/stint.h"

#include "os/clock.h"
#include "timer/perf_timer.h"

// perf stays on for so much CPU time after the last sign of lockstep.
#define STINT_NS SECOND

bool stint_renew(struct thread *thread, uint64_t cpu_ns)
{
    struct thread_step *step = &thread->timers.step;
    step->perf_until_ns = max_u64(step->perf_until_ns, cpu_ns + STINT_NS);
    // A thread without its timer has restricted itself, and a signal could kill it.
    if (!perf_timer_is_on_call() || stint_is_on(thread) || thread->timers.is_denied_perf ||
        thread->timers.posix_id < 0)
        return false;
    thread->timers.is_audited = false;
    return perf_timer_start(thread);
}

void stint_renew_for_good(struct thread *thread)
{
    stint_renew(thread, UINT64_MAX - STINT_NS);
}

void stint_end(struct thread *thread)
{
    perf_timer_stop(thread);
    thread->timers.is_audited = false;
    thread->timers.step.owed_ns = 0;
}

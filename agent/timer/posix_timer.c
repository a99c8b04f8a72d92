#include "timer/posix_timer.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/signals.h"
#include "os/text.h"
#include "store/ledger.h"
#include "store/process.h"

// No busy thread goes longer without a signal, so flushes and control never wait on a low rate.
#define LONGEST_INTERVAL_NS (20 * MILLISECOND)
// Any tick that finds the thread running finds this much time gone. An interval of one whole tick
// would miss ticks by a hair, and all those that fall into short bursts of work.
#define EVERY_TICK_NS (50 * MICROSECOND)

static const char cookie;

static uint64_t signals_per_sample(void)
{
    return (process.period_ns + LONGEST_INTERVAL_NS - 1) / LONGEST_INTERVAL_NS;
}

void posix_timer_arm(struct thread *thread)
{
    bool wants_stacks = process_records(EVENT_CPU) || process_records(EVENT_WALL);
    uint64_t interval = EVERY_TICK_NS, first = 1;
    if (process_is_paused() || !wants_stacks) {
        interval = first = LONGEST_INTERVAL_NS;
    } else if (process.period_ns > process.tick_ns) {
        // A random phase, or every thread's first sample would show it starting up.
        uint64_t seed = clock_now();
        interval = process.period_ns / signals_per_sample();
        first += random_next(&seed) % (excess_u64(interval, process.tick_ns) + 1);
        thread->timers.ticks_to_skip = (unsigned)(random_next(&seed) % signals_per_sample());
    }
    struct itimerspec setting = {timespec_of(interval), timespec_of(first)};
    if (thread->timers.posix_id >= 0)
        sys(timer_settime, thread->timers.posix_id, 0, &setting, 0);
}

void posix_timer_start(struct thread *thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_value.sival_ptr = (void *)&cookie};
    event._sigev_un._tid = thread->tid;
    long error = sys(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timers.posix_id);
    // A host's null timer_t names timer 0, and hosts do delete a timer that they never made.
    if (!error && thread->timers.posix_id == 0) {
        posix_timer_stop(thread);
        error = sys(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timers.posix_id);
    }
    if (error) {
        thread->timers.posix_id = -1;
        log_warn(TOPIC_THREAD, "cannot create a timer: %s; some threads are not sampled%s",
                 text_of_error(error), error == -EAGAIN ? " (see ulimit -i)" : "");
        return;
    }
    ledger.timer_sources |= TIMER_SOURCE_POSIX;
    posix_timer_arm(thread);
}

void posix_timer_stop(struct thread *thread)
{
    if (thread->timers.posix_id >= 0)
        sys(timer_delete, thread->timers.posix_id);
    thread->timers.posix_id = -1;
}

bool posix_timer_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &cookie;
}

bool posix_timer_is_due(struct thread *thread)
{
    if (thread->timers.ticks_to_skip) {
        thread->timers.ticks_to_skip--;
        return false;
    }
    thread->timers.ticks_to_skip = (unsigned)signals_per_sample() - 1;
    return true;
}

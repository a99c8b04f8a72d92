#include "timer/posix_timer.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/signals.h"
#include "os/text.h"
#include "store/ledger.h"
#include "store/process.h"

// No busy thread goes longer without a signal, so flushes and control never wait on a low rate.
#define LONGEST_INTERVAL_NS (20 * MILLISECOND)
// Any tick charges at least this much. It is less than a whole tick if a hypervisor took a part.
#define EVERY_TICK_NS (50 * MICROSECOND)

static const char cookie;

static uint64_t signals_per_sample(void)
{
    return (process.period_ns + LONGEST_INTERVAL_NS - 1) / LONGEST_INTERVAL_NS;
}

static uint64_t sampling_interval(void)
{
    return process.period_ns > process.tick_ns ? process.period_ns / signals_per_sample()
                                               : EVERY_TICK_NS;
}

void posix_timer_arm(struct thread *thread)
{
    bool wants_stacks = process_records(EVENT_CPU) || process_records(EVENT_WALL);
    uint64_t interval = sampling_interval(), first = 1;
    if (process_is_paused() || !wants_stacks) {
        interval = first = LONGEST_INTERVAL_NS;
    } else if (process.period_ns > process.tick_ns) {
        // A random phase, or every thread's first sample would show it starting up.
        uint64_t seed = clock_now();
        first += random_next(&seed) % interval;
        thread->timers.signal_credit = (unsigned)(random_next(&seed) % signals_per_sample());
    }
    if (thread->timers.last_cpu_ns || thread->timers.accounted_ns)
        thread->timers.step.charged_ns = clock_read(thread_tick_clock(thread->tid));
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
    clockid_t clock = thread_tick_clock(thread_clock_owner(thread));
    long error = sys(timer_create, clock, &event, &thread->timers.posix_id);
    // A host's null timer_t names timer 0, and hosts do delete a timer that they never made.
    if (!error && thread->timers.posix_id == 0) {
        posix_timer_stop(thread);
        error = sys(timer_create, clock, &event, &thread->timers.posix_id);
    }
    if (error) {
        thread->timers.posix_id = -1;
        (calls_allow(CALL_TO_FOLLOW) ? log_warn : log_note)(
            TOPIC_THREAD, "cannot create a timer: %s; some threads are not sampled%s",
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

struct timer_break posix_timer_suspend(const struct thread *thread)
{
    struct timer_break pause = {.id = thread->timers.posix_id};
    if (pause.id <= 0 ||
        sys(timer_settime, pause.id, 0, &(struct itimerspec){0}, &pause.setting) != 0 ||
        !(pause.setting.it_interval.tv_sec | pause.setting.it_interval.tv_nsec))
        return (struct timer_break){0};
    uint64_t left =
        (uint64_t)pause.setting.it_value.tv_sec * SECOND + (uint64_t)pause.setting.it_value.tv_nsec;
    pause.setting.it_value = timespec_of(clock_read(thread_tick_clock(0)) + max_u64(left, 1));
    return pause;
}

// The kernel does not soon give a deleted timer's id to another.
void posix_timer_resume(const struct timer_break *pause)
{
    if (pause->id)
        sys(timer_settime, pause->id, TIMER_ABSTIME, &pause->setting, 0);
}

bool posix_timer_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &cookie;
}

struct expiry posix_timer_read_signal(struct thread *thread, const siginfo_t *info)
{
    uint64_t intervals = 1 + (uint64_t)info->si_overrun;
    struct expiry expiry = {.charged_ns = intervals * sampling_interval()};
    if (process.period_ns <= process.tick_ns) {
        expiry.samples_due =
            max_u64((expiry.charged_ns + process.tick_ns / 2) / process.tick_ns, 1);
        return expiry;
    }
    uint64_t credit = thread->timers.signal_credit + intervals;
    thread->timers.signal_credit = (unsigned)(credit % signals_per_sample());
    expiry.samples_due = credit / signals_per_sample();
    return expiry;
}

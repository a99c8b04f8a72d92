#include "timer/perf_timer.h"

#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "os/text.h"
#include "store/ledger.h"
#include "store/process.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>

enum {
    MIN_PENDING_LIMIT = 1024,
    MAX_SIGNALS_PER_EVENT = 4096,
    // Each event has a period of its own, and periodic work may be in step with that one too.
    SIGNALS_PER_EVENT_ON_CALL = 8,
    // A thread that blocks the signal may fill no more of the user's queue than this part.
    QUEUE_SHARE = 16,
    MAX_CHECKED_DESCRIPTORS = 4096,
};

struct opening {
    pid_t tid;
    uint64_t period_ns, signal_count;
    long page; // or a negative errno
};

static atomic_bool is_wanted, is_on_call, was_called;

void perf_timer_init(void)
{
    bool is_useful = process.config.timer == TIMER_PERF ||
                     (process.config.timer == TIMER_AUTO && process.period_ns < process.tick_ns);
    is_wanted = is_useful && process_records(EVENT_CPU);
    is_on_call = process.config.timer == TIMER_AUTO && !is_useful &&
                 (process_records(EVENT_CPU) || process_records(EVENT_WALL));
    perf_timer_guard_sigio();
}

void perf_timer_end(void)
{
    is_wanted = is_on_call = was_called = false;
    if (!perf_timer_is_guard(signals_get_action(SIGIO).handler))
        return;
    struct kernel_action before =
        signals_set_action(SIGIO, &(struct kernel_action){.handler = SIG_DFL});
    // Another thread has just installed the host's own.
    if (!perf_timer_is_guard(before.handler))
        signals_set_action(SIGIO, &before);
}

bool perf_timer_is_wanted(void)
{
    return atomic_load_explicit(&is_wanted, memory_order_relaxed);
}

bool perf_timer_is_on_call(void)
{
    return atomic_load_explicit(&is_on_call, memory_order_relaxed);
}

static bool is_usable(void)
{
    return perf_timer_is_wanted() || perf_timer_is_on_call();
}

void perf_timer_stop(struct thread *thread)
{
    void *page = atomic_exchange(&thread->timers.perf_page, NULL);
    if (page)
        sys(munmap, page, page_size);
}

static void tell_of_fallback(const char *reason)
{
    // Then nobody asked for it, and the report warns if it is missed.
    if (process.config.timer == TIMER_AUTO && process.period_ns >= process.tick_ns)
        return;
    bool was_insisted_on = process.config.timer == TIMER_PERF && process_is_first();
    (was_insisted_on ? log_warn : log_note)(
        TOPIC_PERF, "cannot use perf_event (%s); sampling with POSIX timers, at %lu Hz or less",
        reason, (unsigned long)(SECOND / process.tick_ns));
}

static void give_up(void *reason)
{
    is_wanted = is_on_call = false;
    tell_of_fallback(reason);
    store_lock();
    FOR_EACH_THREAD (thread)
        perf_timer_stop(thread);
    store_unlock();
}

static void open_event(void *argument)
{
    struct opening *opening = argument;
    // An expiry in the kernel would cause EINTR, and one that outlived exec would kill.
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = opening->period_ns,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .remove_on_exec = 1};
    struct f_owner_ex owner = {F_OWNER_TID, opening->tid};
    long fd = sys(perf_event_open, &attributes, opening->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    opening->page = fd;
    if (fd < 0)
        return;
    long error = sys(fcntl, fd, F_SETOWN_EX, &owner);
    error = error ? error : sys(fcntl, fd, F_SETSIG, TICK_SIGNAL);
    error = error ? error : sys(fcntl, fd, F_SETFL, O_ASYNC);
    error = error ? error : sys(ioctl, fd, PERF_EVENT_IOC_REFRESH, opening->signal_count);
    opening->page = error ? error : sys(mmap, 0, page_size, PROT_READ, MAP_SHARED, fd, 0);
    sys(close, fd);
}

// Never a round period, which the host's own loops may have.
static struct opening plan_event(const struct thread *thread, uint64_t limit)
{
    pid_t tid = thread->tid;
    uint64_t seed = clock_now(), random = random_next(&seed);
    bool is_audit = thread->timers.is_audited;
    uint64_t period = is_audit ? process.tick_ns / 3 : process.period_ns;
    // In a narrower range, too many periods would be close to that of the work.
    if (!perf_timer_is_wanted())
        return (struct opening){tid, period / 2 + random % period,
                                is_audit ? AUDIT_SIGNALS : SIGNALS_PER_EVENT_ON_CALL, -EAGAIN};
    uint64_t shift = period / 200 + random / 2 % (period / 100);
    return (struct opening){tid, random & 1 ? period + shift : period - shift,
                            min_u64(limit / QUEUE_SHARE, MAX_SIGNALS_PER_EVENT), -EAGAIN};
}

// A filter from before the agent's start cannot be read, and some kill for this call.
static void answer_first_call(void)
{
    if (sys(prctl, PR_GET_SECCOMP) != 0) {
        is_on_call = false;
        return;
    }
    was_called = true;
    perf_timer_guard_sigio();
}

bool perf_timer_start(struct thread *thread)
{
    uint64_t limit = sys_limit(RLIMIT_SIGPENDING).rlim_cur;
    perf_timer_stop(thread);
    perf_timer_heed_limit(limit);
    if (perf_timer_is_on_call() && !was_called)
        answer_first_call();
    if (!is_usable())
        return false;
    struct opening opening = plan_event(thread, limit);
    thread->timers.perf_period_ns = opening.period_ns;
    thread->timers.may_get_sigio = true;
    descriptors_run_unseen(open_event, &opening);
    if (opening.page < 0) {
        // Where perf has worked, this is a limit that only the threads beyond it need suffer.
        if (!(ledger.timer_sources & TIMER_SOURCE_PERF))
            is_wanted = is_on_call = false;
        thread->timers.is_denied_perf = true;
        thread->timers.may_get_sigio = false;
        tell_of_fallback(text_of_error(opening.page));
        return false;
    }
    ledger.timer_sources |= thread->timers.is_audited ? 0 : TIMER_SOURCE_PERF;
    void *rival = atomic_exchange(&thread->timers.perf_page, (void *)opening.page);
    if (rival)
        sys(munmap, rival, page_size);
    if (!is_usable())
        perf_timer_stop(thread);
    return is_usable();
}

bool perf_timer_sent(const siginfo_t *info)
{
    return info->si_code == POLL_IN || info->si_code == POLL_HUP;
}

bool perf_timer_is_spent(const siginfo_t *info)
{
    return info->si_code == POLL_HUP;
}

void perf_timer_heed_limit(uint64_t limit)
{
    if (limit < MIN_PENDING_LIMIT && is_usable())
        shelter_run(give_up, (void *)"the limit on pending signals is low");
}

// The kernel's stand-in for our signal looks just like the SIGIO of a host's own descriptor.
static bool host_asked_for_sigio(void)
{
    uint64_t limit = min_u64(sys_limit(RLIMIT_NOFILE).rlim_cur, MAX_CHECKED_DESCRIPTORS);
    for (uint64_t fd = 0; fd < limit; fd++) {
        struct f_owner_ex owner = {0};
        if (sys(fcntl, fd, F_GETOWN_EX, &owner) == 0 && owner.pid)
            return true;
    }
    return false;
}

static void on_sigio(int signo, siginfo_t *info, void *context)
{
    (void)context;
    struct thread *thread = process_is_ours() ? current_thread : NULL;
    if (!thread || info->si_code != SI_KERNEL || !thread->timers.may_get_sigio ||
        host_asked_for_sigio()) {
        signals_take_default(signo);
        return;
    }
    shelter_run_blocked(give_up, (void *)"the queue of pending signals is full");
    signals_take_pending(signo, NULL);
    thread->timers.may_get_sigio = false;
}

void perf_timer_guard_sigio(void)
{
    if (!(perf_timer_is_wanted() || was_called) || signals_get_action(SIGIO).handler != SIG_DFL)
        return;
    struct kernel_action before = signals_install(SIGIO, on_sigio);
    // Another thread has just installed the host's own.
    if (before.handler != SIG_DFL)
        signals_set_action(SIGIO, &before);
}

bool perf_timer_is_guard(void (*handler)(int))
{
    return (uintptr_t)handler == (uintptr_t)on_sigio;
}

#include "signals/tick_signal.h"

#include "events/cpu.h"
#include "signals/overtaking.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

// Two, so that the handler never reads one that is half written.
static struct kernel_action host_actions[2];
static atomic_uint current_action;

struct kernel_action tick_signal_host_action(void)
{
    return host_actions[atomic_load(&current_action)];
}

void tick_signal_set_host_action(const struct kernel_action *action)
{
    unsigned other = !atomic_load(&current_action);
    host_actions[other] = *action;
    atomic_store(&current_action, other);
}

static __attribute__((noinline)) void pass_on(int signo, siginfo_t *info, ucontext_t *context)
{
    struct kernel_action action = tick_signal_host_action();
    if (action.handler == SIG_DFL) {
        signals_take_default(signo);
    } else if (action.handler != SIG_IGN) {
        signals_change_mask(SIG_SETMASK,
                            signals_mask_of(context) | action.mask | signal_bit(signo));
        action.informed_handler(signo, info, context);
    }
}

static void on_signal(int signo, siginfo_t *info, void *context)
{
    if (!cpu_handle_signal(info, context)) {
        pass_on(signo, info, context);
        return;
    }
    if (current_thread && current_thread->tid != process.pid)
        signals_give_way(signals_mask_of(context));
    // perf's signals come only from user mode.
    if (posix_timer_sent(info))
        overtaking_mend(context);
}

bool tick_signal_claim(void)
{
    struct kernel_action found = signals_get_action(TICK_SIGNAL);
    if (found.informed_handler == on_signal)
        return false;
    tick_signal_set_host_action(&found);
    signals_install(TICK_SIGNAL, on_signal);
    return true;
}

void tick_signal_discard_ticks(void)
{
    siginfo_t info, foreign = {0};
    while (signals_take_pending(TICK_SIGNAL, &info))
        if (!posix_timer_sent(&info) && !perf_timer_sent(&info))
            foreign = info;
    // Another thread may be waiting in setuid() for this one.
    if (foreign.si_signo)
        sys(rt_tgsigqueueinfo, sys(getpid), sys(gettid), TICK_SIGNAL, &foreign);
}

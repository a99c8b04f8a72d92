#include "signals/tick_signal.h"

#include "events/cpu.h"
#include "os/shelter.h"
#include "signals/altstack.h"
#include "signals/overtaking.h"
#include "signals/ring_waits.h"
#include "signals/thread_pointer.h"
#include "store/found_threads.h"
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

// The host's handler gets the host's thread pointer, whatever that is.
WITHOUT_THREAD_POINTER static __attribute__((noinline)) void pass_on(int signo, siginfo_t *info,
                                                                     ucontext_t *context)
{
    const struct kernel_action *action = &host_actions[atomic_load(&current_action)];
    void (*handler)(int, siginfo_t *, void *) = action->informed_handler;
    uint64_t mask = signals_mask_of(context) | action->mask | signal_bit(signo);
    if (action->handler == SIG_DFL) {
        signals_take_default(signo);
    } else if (action->handler != SIG_IGN) {
        sys(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
        handler(signo, info, context);
    }
}

// Out of line, so that no address of a thread-local variable is computed too early.
static __attribute__((noinline)) void on_tick(const siginfo_t *info, ucontext_t *context)
{
    ucontext_t room;
    cpu_handle_signal(info, ring_wait_context(context, &room));
    if (current_thread && current_thread->tid != process.pid)
        signals_give_way(signals_mask_of(context));
    // perf's signals come only from user mode.
    if (posix_timer_sent(info)) {
        ring_wait_mend(context);
        overtaking_mend(context);
    }
}

struct tick_arguments {
    const siginfo_t *info;
    ucontext_t *context;
};

static void on_sheltered_tick(void *argument)
{
    struct tick_arguments *tick = argument;
    altstack_review_in_handler(current_thread, tick->context);
    on_tick(tick->info, tick->context);
}

// This may be on a stack of the host's, which it leaves at once.
static __attribute__((noinline)) void on_attached_tick(const siginfo_t *info, ucontext_t *context)
{
    if (calling_thread())
        shelter_run_blocked(on_sheltered_tick, &(struct tick_arguments){info, context});
}

WITHOUT_THREAD_POINTER static void on_signal(int signo, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    if (!posix_timer_sent(info) && !perf_timer_sent(info)) {
        pass_on(signo, info, context);
        return;
    }
    if (calls_have_left_process())
        return;
    if (process.is_attached) {
        if (libc_thread_of_caller(arch_thread_pointer()))
            on_attached_tick(info, context);
        return;
    }
    uintptr_t hosts = arch_thread_pointer(), own = thread_pointer_find(&context->uc_stack, hosts);
    if (own == hosts && own) {
        on_tick(info, context);
    } else if (own) {
        arch_set_thread_pointer(own);
        on_tick(info, context);
        arch_set_thread_pointer(hosts);
    }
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
    if (foreign.si_signo &&
        sys(rt_tgsigqueueinfo, sys(getpid), sys(gettid), TICK_SIGNAL, &foreign) < 0)
        sys(tgkill, sys(getpid), sys(gettid), TICK_SIGNAL);
}

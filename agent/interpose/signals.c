// Hides the agent's alternate stack, relay and guard from the host's signal calls.
#include "interpose/signals.h"

#include "interpose/wrapper.h"
#include "os/peek.h"
#include "signals/altstack.h"
#include "signals/relay.h"
#include "signals/tick_signal.h"
#include "store/found_threads.h"
#include "store/process.h"
#include "timer/perf_timer.h"

#include <setjmp.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Declared only for programs that ask for older standards.
sighandler_t bsd_signal(int signo, sighandler_t handler);

static void restore_guard(int signo)
{
    if (signo == SIGIO && process_is_ours())
        perf_timer_guard_sigio();
}

// What the kernel is not told about a signal's action.
struct hidden {
    sighandler_t target;
    bool masks_tick;
};

// By signal. A handler's mask can hold the tick if it was filled without sigfillset().
static atomic_bool masks_tick[LAST_SIGNAL + 1];

static atomic_bool has_adopted_actions;

static bool is_hiding(void)
{
    return !process.is_attached || has_adopted_actions;
}

// A vfork child has actions and an alternate stack of its own, but its parent's memory.
static bool is_vfork_child(void)
{
    return process_is_active() && !process_is_ours();
}

// Turns the host's action into the kernel's. Returns what was hidden of the action before.
static struct hidden hide(int signo, sighandler_t *handler, unsigned long flags, uint64_t *mask)
{
    bool is_valid = signo > 0 && signo <= LAST_SIGNAL;
    struct hidden before = {relay_target(signo), is_valid && masks_tick[signo]};
    if (is_valid && *handler != SIG_DFL && *handler != SIG_IGN && !is_vfork_child() &&
        is_hiding()) {
        masks_tick[signo] = *mask & signal_bit(TICK_SIGNAL);
        *mask &= ~signal_bit(TICK_SIGNAL);
        // On a stack that the host installed behind libc's back, a tick would land on top of it.
        if (flags & SA_ONSTACK && current_thread && altstack_is_cramped(altstack_of_kernel()))
            *mask |= signal_bit(TICK_SIGNAL);
        *handler = relay_wrap(signo, *handler, flags);
    }
    return before;
}

static void reveal(struct hidden hidden, sighandler_t *handler, uint64_t *mask)
{
    *handler = relay_unwrap(*handler, hidden.target);
    if (*handler == SIG_DFL || *handler == SIG_IGN)
        return;
    *mask &= ~signal_bit(TICK_SIGNAL);
    *mask |= hidden.masks_tick ? signal_bit(TICK_SIGNAL) : 0;
}

static bool is_same_action(const struct kernel_action *a, const struct kernel_action *b)
{
    return a->handler == b->handler && a->flags == b->flags && a->mask == b->mask;
}

void signal_actions_adopt(bool adopts)
{
    if (atomic_exchange(&has_adopted_actions, adopts) == adopts)
        return;
    for (int signo = 1; signo <= LAST_SIGNAL; signo++) {
        struct kernel_action present = signals_get_action(signo), wanted = present;
        bool stays = present.handler == arch_relay && (adopts || altstack_has_been_lent());
        if (stays)
            relay_pin(signo);
        if (signo == TICK_SIGNAL || stays || perf_timer_is_guard(present.handler))
            continue;
        if (adopts)
            hide(signo, &wanted.handler, wanted.flags, &wanted.mask);
        else
            reveal((struct hidden){relay_target(signo), masks_tick[signo]}, &wanted.handler,
                   &wanted.mask);
        if (is_same_action(&wanted, &present))
            continue;
        struct kernel_action replaced = signals_set_action(signo, &wanted);
        // Another thread has changed it meanwhile.
        if (!is_same_action(&replaced, &present))
            signals_set_action(signo, &replaced);
    }
}

static int change_action(__typeof__(sigaction) *change, int signo, const struct sigaction *action,
                         struct sigaction *old)
{
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    struct hidden before =
        hide(signo, &wanted.sa_handler, (unsigned)wanted.sa_flags, wanted.sa_mask.__val);
    int result = change(signo, action ? &wanted : NULL, old);
    if (result == 0 && old && perf_timer_is_guard(old->sa_handler))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    else if (result == 0 && old)
        reveal(before, &old->sa_handler, old->sa_mask.__val);
    restore_guard(signo);
    return result;
}

EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    return change_action(NEXT(sigaction), signo, action, old);
}

static sighandler_t finish_simple_change(int signo, sighandler_t old)
{
    if (old != SIG_ERR)
        masks_tick[signo] = false;
    restore_guard(signo);
    return perf_timer_is_guard(old) ? SIG_DFL : relay_unwrap(old, relay_target(signo));
}

#define WRAP_SIMPLE_CHANGE(name)                                        \
    EXPORT sighandler_t name(int signo, sighandler_t handler)           \
    {                                                                   \
        return finish_simple_change(signo, NEXT(name)(signo, handler)); \
    }

WRAP_SIMPLE_CHANGE(signal)
WRAP_SIMPLE_CHANGE(bsd_signal)
WRAP_SIMPLE_CHANGE(sysv_signal)
WRAP_SIMPLE_CHANGE(__sysv_signal)
WRAP_SIMPLE_CHANGE(sigset)

static struct thread *thread_with_hidden_stack(void)
{
    return is_vfork_child() || !is_hiding() ? NULL : calling_thread();
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = thread_with_hidden_stack();
    return thread ? (int)libc_result(altstack_change(thread, stack, old))
                  : NEXT(sigaltstack)(stack, old);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
_Noreturn void __longjmp_chk(sigjmp_buf target, int value);

int __sigaction(int signo, const struct sigaction *action, struct sigaction *old);

// Runtimes call it by this name to get past other wrappers, but their handlers need the relay too.
EXPORT int __sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    // A library's own sigaction(), behind ours, is passing the call on.
    if (action && action->sa_handler == arch_relay)
        return NEXT(__sigaction)(signo, action, old);
    return change_action(NEXT(__sigaction), signo, action, old);
}

// A fortified longjmp() to a lower address aborts unless the kernel says that it leaves the
// alternate stack, and the kernel does not know the host's.
EXPORT void __longjmp_chk(sigjmp_buf target, int value)
{
    const struct thread *thread = current_thread;
    if (thread && altstack_holds(&thread->host_signal_stack, (uintptr_t)&thread))
        NEXT(siglongjmp)(target, value);
    NEXT(__longjmp_chk)(target, value);
    __builtin_unreachable();
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

long raw_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = thread_with_hidden_stack();
    return thread ? altstack_change(thread, stack, old) : sys_unchecked(sigaltstack, stack, old);
}

long raw_sigaction(int signo, const struct kernel_action *action, struct kernel_action *old,
                   size_t mask_size)
{
    struct kernel_action wanted = {0};
    if (!process_is_ours() || (action && !peek((uintptr_t)action, &wanted, sizeof wanted)))
        return sys_unchecked(rt_sigaction, signo, action, old, mask_size);
    bool is_tick = signo == TICK_SIGNAL;
    struct hidden before = hide(is_tick ? 0 : signo, &wanted.handler, wanted.flags, &wanted.mask);
    long result =
        sys_unchecked(rt_sigaction, signo, action && !is_tick ? &wanted : NULL, old, mask_size);
    if (result < 0)
        return result;
    if (old && is_tick)
        *old = tick_signal_host_action();
    else if (old && perf_timer_is_guard(old->handler))
        *old = (struct kernel_action){.handler = SIG_DFL};
    else if (old)
        reveal(before, &old->handler, &old->mask);
    if (action && is_tick)
        tick_signal_set_host_action(&wanted);
    restore_guard(signo);
    return 0;
}

// The tick is never really blocked, so it can neither pile up nor be taken by the host's sigwait().
long raw_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t mask_size)
{
    struct thread *thread = calling_thread();
    uint64_t tick = signal_bit(TICK_SIGNAL), wanted;
    if (!thread || !process_is_ours() || (set && !peek((uintptr_t)set, &wanted, sizeof wanted)))
        return sys_unchecked(rt_sigprocmask, how, set, old, mask_size);
    uint64_t effective = set ? wanted & (how == SIG_UNBLOCK ? ALL_SIGNALS : ~tick) : 0;
    long result = sys_unchecked(rt_sigprocmask, how, set ? &effective : NULL, old, mask_size);
    if (result < 0)
        return result;
    if (old && thread->host_blocks_tick)
        *old |= tick;
    if (set && (how == SIG_SETMASK || wanted & tick))
        thread->host_blocks_tick = how != SIG_UNBLOCK && wanted & tick;
    return 0;
}

#include "signals/relay.h"

#include "os/signals.h"
#include "signals/altstack.h"
#include "signals/thread_pointer.h"
#include "unwind/modules.h"

static _Atomic sighandler_t targets[LAST_SIGNAL + 1];

static atomic_bool is_pinned[LAST_SIGNAL + 1];

static bool is_valid(int signo)
{
    return signo > 0 && signo <= LAST_SIGNAL;
}

// Go asks the kernel for the alternate stack, adopts the agent's, and must find its signals there.
static bool is_go(uintptr_t address)
{
    unsigned module = modules_find(address);
    return module && modules_get(module)->layout.is_go;
}

WITHOUT_THREAD_POINTER static intptr_t shift_frame(const struct thread *thread, ucontext_t *frame)
{
    const stack_t *ours = &thread->signal_stack, *hosts = &thread->host_signal_stack;
    uintptr_t sp = arch_context_registers(frame).sp;
    // A frame that is nested in another on our stack cannot leave it, or the next would overwrite
    // the outer one.
    if (!altstack_holds(ours, (uintptr_t)frame) || altstack_holds(ours, sp))
        return 0;
    uintptr_t top = sp - ARCH_RED_ZONE, floor = (uintptr_t)hosts->ss_sp;
    if (hosts->ss_size && !altstack_holds(hosts, top))
        top = floor + hosts->ss_size;
    // An empty stack is one that sigreturn will not install in the place of ours.
    if (!hosts->ss_size)
        frame->uc_stack = (stack_t){0};
    return arch_move_signal_frame(frame, top, floor);
}

static intptr_t move_frame(const struct thread *thread, ucontext_t *frame, sighandler_t handler)
{
    if (!altstack_holds(&thread->signal_stack, (uintptr_t)frame) || is_go((uintptr_t)handler) ||
        is_go(arch_context_registers(frame).pc))
        return 0;
    return shift_frame(thread, frame);
}

// For a handler on a small stack that the host installed behind libc's back. From the next time
// on, the kernel does the blocking, which leaves a tick no moment to get in before it.
static void shut_out_ticks(int signo)
{
    uint64_t tick = signal_bit(TICK_SIGNAL);
    signals_change_mask(SIG_BLOCK, tick);
    struct kernel_action action = signals_get_action(signo), replaced;
    if (action.handler != arch_relay || action.mask & tick)
        return;
    action.mask |= tick;
    replaced = signals_set_action(signo, &action);
    // Another thread has changed it meanwhile.
    if (replaced.handler != arch_relay || replaced.flags != action.flags ||
        (replaced.mask | tick) != action.mask)
        signals_set_action(signo, &replaced);
}

static __attribute__((noinline)) struct relay_target route(int signo, ucontext_t *frame)
{
    sighandler_t handler = targets[signo];
    const struct thread *thread = current_thread;
    if (frame && thread && altstack_is_cramped(frame->uc_stack))
        shut_out_ticks(signo);
    // Signals that are pending together are stacked before any relay has run. The outer moves
    // first.
    int outer_signo;
    const ucontext_t *outer = frame ? arch_context_of_handler(frame, &outer_signo) : NULL;
    if (outer && arch_context_registers(frame).pc == (uintptr_t)arch_relay)
        arch_skip_relay(frame, route(outer_signo, (ucontext_t *)outer));
    return (struct relay_target){handler, frame && thread ? move_frame(thread, frame, handler) : 0};
}

WITHOUT_THREAD_POINTER static struct relay_target enter(int signo, ucontext_t *frame)
{
    if (arch_has_libc_thread_pointer())
        return route(signo, frame);
    struct relay_target target = {targets[signo], 0};
    if (!frame)
        return target;
    // Signals are not blocked here, and another's handler must not meet a borrowed thread pointer.
    const struct stack_label *label = stack_label_of(&frame->uc_stack);
    if (label)
        target.frame_shift = shift_frame(label->thread, frame);
    return target;
}

sighandler_t relay_target(int signo)
{
    return is_valid(signo) ? targets[signo] : NULL;
}

sighandler_t relay_wrap(int signo, sighandler_t handler, unsigned long flags)
{
    if (!(flags & SA_ONSTACK) || handler == arch_relay ||
        (is_pinned[signo] && handler != targets[signo]))
        return handler;
    arch_relay_hook = enter;
    targets[signo] = handler;
    return arch_relay;
}

void relay_pin(int signo)
{
    is_pinned[signo] = true;
}

sighandler_t relay_unwrap(sighandler_t installed, sighandler_t target)
{
    return installed == arch_relay ? target : installed;
}

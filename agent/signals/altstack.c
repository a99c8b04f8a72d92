#include "signals/altstack.h"

#include "os/signals.h"
#include "signals/thread_pointer.h"

#define SS_AUTODISARM_FLAG (1U << 31)
#define ROOM_FOR_TICK (32 * 1024UL)

// The kernel takes such a stack away and back around each handler, which cannot be imitated.
static bool must_stay_installed(const stack_t *stack)
{
    return stack->ss_size && (unsigned)stack->ss_flags & SS_AUTODISARM_FLAG;
}

// Whatever the kernel has now is the host's.
static void install(struct thread *thread)
{
    stack_t *host = &thread->host_signal_stack;
    if (sys(sigaltstack, &thread->signal_stack, host) == 0 && must_stay_installed(host))
        sys(sigaltstack, host, 0);
}

void altstack_install(struct thread *thread)
{
    thread_pointer_note(thread);
    install(thread);
}

stack_t altstack_of_kernel(void)
{
    stack_t now = {0};
    sys(sigaltstack, 0, &now);
    return now;
}

static bool is_installed(const struct thread *thread)
{
    return altstack_of_kernel().ss_sp == thread->signal_stack.ss_sp;
}

bool altstack_uninstall(struct thread *thread)
{
    return !is_installed(thread) || sys(sigaltstack, &thread->host_signal_stack, 0) == 0;
}

static bool is_cramped(const struct thread *thread, uintptr_t sp)
{
    return thread->has_inner_stack ||
           !range_holds(thread->stack.range, sp - ROOM_FOR_TICK, ROOM_FOR_TICK);
}

// Returning from the handler installs the stack that the context names.
void altstack_lend_if_cramped(struct thread *thread, ucontext_t *context)
{
    if (!context->uc_stack.ss_size && is_cramped(thread, arch_context_registers(context).sp))
        context->uc_stack = thread->signal_stack;
    else if (context->uc_stack.ss_sp != thread->signal_stack.ss_sp)
        thread->host_signal_stack = context->uc_stack;
}

void altstack_lend_if_cramped_at(struct thread *thread, uintptr_t sp)
{
    static THREAD_LOCAL bool has_stack;
    if (has_stack || !is_cramped(thread, sp))
        return;
    has_stack = altstack_of_kernel().ss_size || sys(sigaltstack, &thread->signal_stack, 0) == 0;
}

// While a handler runs on one of the two stacks, the host can ask but not change.
static long answer_from_memory(const struct thread *thread, const stack_t *wanted, stack_t *old,
                               bool is_on_hosts)
{
    if (wanted)
        return -EPERM;
    if (old) {
        *old = thread->host_signal_stack;
        old->ss_flags |= is_on_hosts ? SS_ONSTACK : 0;
    }
    return 0;
}

// With the host's stack back in place for a moment, the kernel itself gives the answer.
long altstack_change(struct thread *thread, const stack_t *wanted, stack_t *old)
{
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    bool is_on_hosts =
        altstack_holds(&thread->host_signal_stack, (uintptr_t)__builtin_frame_address(0));
    long result;
    if ((is_on_hosts && is_installed(thread)) || !altstack_uninstall(thread)) {
        result = answer_from_memory(thread, wanted, old, is_on_hosts);
    } else {
        result = sys_unchecked(sigaltstack, wanted, old);
        install(thread);
    }
    signals_change_mask(SIG_SETMASK, mask);
    return result;
}

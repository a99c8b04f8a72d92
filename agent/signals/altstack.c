#include "signals/altstack.h"

#include "os/signals.h"
#include "signals/thread_pointer.h"
#include "store/process.h"

#define SS_AUTODISARM_FLAG (1U << 31)
#define ROOM_ON_OWN_STACK (32 * 1024UL)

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

static atomic_bool has_lent;

bool altstack_has_been_lent(void)
{
    return has_lent;
}

// Notes a stack of the host's that is `present`.
static bool needs_agents_stack(struct thread *thread, const stack_t *present, uintptr_t sp)
{
    if (present->ss_sp == thread->signal_stack.ss_sp)
        return false;
    thread->host_signal_stack = *present;
    thread->host_signal_stack.ss_flags &= ~SS_ONSTACK;
    thread->finding.has_room_for_ticks = true;
    if (present->ss_size)
        return present->ss_size < arch_room_for_tick() && !must_stay_installed(present);
    thread->finding.leaves_own_stack |=
        thread->has_inner_stack ||
        !range_holds(thread->stack.range, sp - ROOM_ON_OWN_STACK, ROOM_ON_OWN_STACK);
    return thread->finding.leaves_own_stack;
}

// Returning from the handler installs the stack that the context names.
void altstack_review_in_handler(struct thread *thread, ucontext_t *context)
{
    if (needs_agents_stack(thread, &context->uc_stack, arch_context_registers(context).sp)) {
        has_lent = true;
        context->uc_stack = thread->signal_stack;
    }
}

void altstack_review(struct thread *thread, uintptr_t sp)
{
    stack_t present = altstack_of_kernel();
    if (needs_agents_stack(thread, &present, sp)) {
        has_lent = true;
        sys(sigaltstack, &thread->signal_stack, 0);
    }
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
        if (process.is_attached)
            altstack_review(thread, (uintptr_t)__builtin_frame_address(0));
        else
            install(thread);
    }
    signals_change_mask(SIG_SETMASK, mask);
    return result;
}

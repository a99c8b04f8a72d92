#include "signals/altstack.h"

#include "os/clock.h"
#include "os/signals.h"
#include "signals/thread_pointer.h"
#include "store/process.h"

#define SS_AUTODISARM_FLAG (1U << 31)
#define ROOM_ON_OWN_STACK (32 * 1024UL)
#define TRIAL_TICKS 3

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
static struct thread *_Atomic on_trial;
static atomic_int trial_ticks;

bool altstack_has_been_lent(void)
{
    return has_lent;
}

// Notes a stack of the host's that is `present`.
static bool needs_agents_stack(struct thread *thread, const stack_t *present, uintptr_t sp)
{
    stack_t *hosts = &thread->host_signal_stack;
    if (present->ss_sp != thread->signal_stack.ss_sp) {
        *hosts = *present;
        hosts->ss_flags &= ~SS_ONSTACK;
    }
    thread->finding.has_room_for_ticks = true;
    if (hosts->ss_size)
        return hosts->ss_size < arch_room_for_tick() && !must_stay_installed(hosts);
    thread->finding.leaves_own_stack |=
        thread->has_inner_stack ||
        !range_holds(thread->stack.range, sp - ROOM_ON_OWN_STACK, ROOM_ON_OWN_STACK);
    return thread->finding.leaves_own_stack;
}

// Which of the two the kernel should have.
static const stack_t *choose_stack(struct thread *thread, const stack_t *present, uintptr_t sp)
{
    bool needs = needs_agents_stack(thread, present, sp);
    if (needs && !has_lent)
        has_lent = true;
    if (on_trial == thread && (needs || thread->host_signal_stack.ss_size || trial_ticks <= 0))
        on_trial = NULL;
    return needs || on_trial == thread ? &thread->signal_stack : &thread->host_signal_stack;
}

// Returning from the handler installs the stack that the context names.
void altstack_review_in_handler(struct thread *thread, ucontext_t *context)
{
    if (on_trial == thread)
        trial_ticks--;
    const stack_t *chosen =
        choose_stack(thread, &context->uc_stack, arch_context_registers(context).sp);
    if (chosen->ss_sp != context->uc_stack.ss_sp)
        context->uc_stack = *chosen;
}

void altstack_review(struct thread *thread, uintptr_t sp)
{
    stack_t present = altstack_of_kernel();
    const stack_t *chosen = choose_stack(thread, &present, sp);
    if (chosen->ss_sp != present.ss_sp)
        sys(sigaltstack, chosen, 0);
}

void altstack_begin_trial(struct thread *thread)
{
    trial_ticks = TRIAL_TICKS;
    on_trial = thread;
}

void altstack_cancel_trial(void)
{
    struct thread *thread = atomic_exchange(&on_trial, NULL);
    if (thread && thread == current_thread)
        altstack_uninstall(thread);
}

void altstack_end_trial(uint64_t deadline)
{
    trial_ticks = 0;
    struct timespec moment = timespec_of(200 * MICROSECOND);
    while (on_trial && clock_now() < deadline)
        sys(nanosleep, &moment);
    if (atomic_exchange(&on_trial, NULL))
        has_lent = true;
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

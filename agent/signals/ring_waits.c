#include "signals/ring_waits.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "os/uring.h"
#include "signals/ring_files.h"
#include "store/process.h"
#include "store/thread.h"
#include "timer/posix_timer.h"

#define RING_FILE "anon_inode:[io_uring]"
#define VIRTUAL_CPU_FILE "anon_inode:kvm-vcpu"
#define LONGEST_SUSPENSION_NS SECOND

enum {
    // glibc's other reserved signal. Its handler ignores one that pthread_cancel() did not send.
    WAKE_SIGNAL = 32,
    KVM_RUN_REQUEST = 0xae80,
    CODE_BEFORE_CALL = 64,
};

static THREAD_LOCAL const struct ring_wait *volatile ending_wait;
static atomic_uint suspensions;

bool ring_wait_begin(struct ring_wait *wait)
{
    struct thread *thread = current_thread;
    if (!thread || !process_is_active())
        return false;
    // The wait may outlast an attached agent, and then nobody would end it for setuid()'s signal.
    if (process.is_attached)
        wait->timer = posix_timer_suspend(thread);
    if (process.is_attached || !calls_allow(CALL_TO_WAKE))
        return false;
    bool was_holding = atomic_exchange(&thread->holds_tick, true);
    if (suspensions) {
        thread->holds_tick = was_holding;
        return false;
    }
    wait->tick = signal_bit(TICK_SIGNAL);
    wait->is_outermost = !(signals_change_mask(SIG_BLOCK, wait->tick) & wait->tick);
    if (!wait->is_outermost)
        thread->holds_tick = was_holding;
    return true;
}

void ring_wait_end(struct ring_wait *wait)
{
    posix_timer_resume(&wait->timer);
    if (!wait->is_outermost)
        return;
    ending_wait = wait;
    sys(rt_sigprocmask, SIG_UNBLOCK, &wait->tick, 0, sizeof wait->tick);
    ending_wait = NULL;
    if (current_thread)
        atomic_store_explicit(&current_thread->holds_tick, false, memory_order_release);
}

const ucontext_t *ring_wait_context(const ucontext_t *context, ucontext_t *room)
{
    // A handler of the host's may have jumped out, and left the pointer behind.
    const struct ring_wait *wait = ending_wait;
    if (!wait || !arch_context_unblocked_signals(context) ||
        arch_context_argument(context, 1) != (long)&wait->tick)
        return context;
    room->uc_mcontext = context->uc_mcontext;
    arch_context_enter(room, wait->function, wait->caller);
    return room;
}

static void on_wake(int signo, siginfo_t *info, void *context)
{
    (void)signo, (void)info, (void)context;
}

static void wake(pid_t tid)
{
    struct kernel_action action = signals_get_action(WAKE_SIGNAL);
    if (action.handler == SIG_DFL || action.handler == SIG_IGN) {
        action = signals_install(WAKE_SIGNAL, on_wake);
        // A first pthread_cancel() has just installed its own.
        if (action.handler != SIG_DFL && action.handler != SIG_IGN)
            signals_set_action(WAKE_SIGNAL, &action);
    }
    siginfo_t info = {.si_signo = WAKE_SIGNAL, .si_code = SI_QUEUE};
    sys(rt_tgsigqueueinfo, process.pid, tid, WAKE_SIGNAL, &info);
}

static void wake_holders(void *found_any)
{
    store_lock();
    FOR_EACH_THREAD (thread) {
        if (thread != current_thread && thread->holds_tick) {
            *(bool *)found_any = true;
            wake(thread->tid);
        }
    }
    store_unlock();
}

// Again and again, since a thread may be woken just before it waits.
void ring_waits_suspend(void)
{
    suspensions++;
    uint64_t began = process_is_ours() ? clock_now() : 0;
    for (uint64_t pause = 50 * MICROSECOND; began && clock_now() - began < LONGEST_SUSPENSION_NS;
         pause *= 2) {
        bool found_any = false;
        shelter_run(wake_holders, &found_any);
        if (!found_any)
            break;
        struct timespec moment = timespec_of(pause);
        sys(nanosleep, &moment);
    }
}

void ring_waits_resume(void)
{
    suspensions--;
}

static bool is_small(long argument, long most)
{
    return argument >= 0 && argument <= most;
}

// The call's number is gone, but few others have such small arguments, and none a ring.
static bool is_ring_wait(const ucontext_t *context, const long *a)
{
    uint8_t code[CODE_BEFORE_CALL];
    if (!is_small(a[URING_SUBMIT], URING_MAX_ENTRIES) ||
        !is_small(a[URING_WAIT_FOR], URING_MAX_ENTRIES) || !is_small(a[URING_FLAGS], UINT16_MAX) ||
        !uring_enter_waits(a))
        return false;
    return (peek(arch_context_registers(context).pc - sizeof code, code, sizeof code) &&
            arch_context_follows_call(context, code, sizeof code, SYS_io_uring_enter)) ||
           (ARCH_CALL_KEEPS_ARGUMENTS && ring_files_is_open_as(a[URING_FD], RING_FILE));
}

static bool has_frame_below(const ucontext_t *context, uintptr_t top)
{
    ucontext_t old;
    size_t size = offsetof(ucontext_t, uc_mcontext) + sizeof old.uc_mcontext;
    if (!peek(arch_signal_frame_below(context, top), &old, size))
        return false;
    struct registers then = arch_context_registers(&old), now = arch_context_registers(context);
    return then.pc == now.pc && then.sp == now.sp &&
           arch_context_result(&old) == arch_context_result(context);
}

// A signal of the host's is about to arrive, or its handler has just returned and left its frame.
// The next tick may be pending too, after a slow sample.
static bool may_be_hosts_doing(const ucontext_t *context, const struct thread *thread)
{
    const stack_t *stack = &thread->host_signal_stack;
    return signals_pending() & ~signals_mask_of(context) & ~signal_bit(TICK_SIGNAL) ||
           has_frame_below(context, arch_context_registers(context).sp - ARCH_RED_ZONE) ||
           (stack->ss_size && has_frame_below(context, (uintptr_t)stack->ss_sp + stack->ss_size));
}

static bool has_room_on_stack(const ucontext_t *context, const struct thread *thread)
{
    uintptr_t lowest = arch_context_registers(context).sp - ARCH_REPEAT_ROOM;
    return range_holds(thread->stack.range, lowest, ARCH_REPEAT_ROOM) &&
           peek(lowest, &(char){0}, 1);
}

static void warn_once(void *unused)
{
    static atomic_bool has_warned;
    (void)unused;
    if (!suspensions && !atomic_exchange(&has_warned, true))
        log_warn(TOPIC_SETUP,
                 "the program calls io_uring_enter in its own assembly, or through a liburing that "
                 "is linked statically; a sample can end such a wait with fewer completions than "
                 "were asked for. Link liburing dynamically, or call through syscall()");
}

struct lost_descriptor {
    const char *kind;
    long fd;
};

static void find_lost(void *argument)
{
    struct lost_descriptor *lost = argument;
    lost->fd = ring_files_find_only(lost->kind);
}

// The call's first argument, or -1. Where its result has replaced that, only one may fit.
static long descriptor_of(const long *a, const char *kind)
{
    struct lost_descriptor lost = {kind, -1};
    if (ARCH_CALL_KEEPS_ARGUMENTS)
        return a[0];
    shelter_run_blocked(find_lost, &lost);
    return lost.fd;
}

// A wait that is cut short returns EINTR only if it submitted nothing and no completion is ready.
// Otherwise it looks like one that a timeout has ended, which must not be made again.
static void mend_ring_wait(ucontext_t *context, const struct thread *thread, const long *a)
{
    bool wants_one = a[URING_WAIT_FOR] == 1, has_failed = arch_context_result(context) == -EINTR;
    if (!has_failed && wants_one && !a[URING_SUBMIT])
        return;
    // If the completion is there, the second call returns at once.
    bool can_wait_again = has_failed || (wants_one && !(a[URING_FLAGS] & URING_ENTER_EXTENDED) &&
                                         !a[URING_ARGUMENT] && has_room_on_stack(context, thread));
    if (can_wait_again && may_be_hosts_doing(context, thread))
        return;
    bool is_lost = !ARCH_CALL_KEEPS_ARGUMENTS && a[URING_FLAGS] & URING_ENTER_BY_INDEX;
    long ring = can_wait_again && !is_lost ? descriptor_of(a, RING_FILE) : -1;
    if (ring < 0)
        shelter_run_blocked(warn_once, NULL);
    else if (has_failed)
        arch_context_restart_call(context, SYS_io_uring_enter, ring);
    else
        arch_context_repeat_call(context, SYS_io_uring_enter, ring);
}

static void mend_virtual_cpu(ucontext_t *context, const struct thread *thread, const long *a)
{
    long fd = descriptor_of(a, VIRTUAL_CPU_FILE);
    if (ring_files_is_open_as(fd, VIRTUAL_CPU_FILE) && !may_be_hosts_doing(context, thread))
        arch_context_restart_call(context, SYS_ioctl, fd);
}

static __attribute__((noinline)) void mend(ucontext_t *context, const struct thread *thread)
{
    long a[CALL_ARGUMENTS], result = arch_context_result(context);
    for (unsigned i = 0; i < CALL_ARGUMENTS; i++)
        a[i] = arch_context_argument(context, i);
    if (is_ring_wait(context, a))
        mend_ring_wait(context, thread, a);
    else if (result == -EINTR && a[1] == KVM_RUN_REQUEST)
        mend_virtual_cpu(context, thread, a);
}

void ring_wait_mend(ucontext_t *context)
{
    if (!arch_context_left_system_call(context) || arch_context_restarted_call(context) >= 0)
        return;
    // A call that submits less than it was asked to does not wait.
    long result = arch_context_result(context);
    if (current_thread &&
        (result == -EINTR || result == arch_context_argument(context, URING_SUBMIT)))
        mend(context, current_thread);
}

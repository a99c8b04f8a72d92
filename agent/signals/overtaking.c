#include "signals/overtaking.h"

#include "os/signals.h"

#include <linux/futex.h>

static THREAD_LOCAL volatile bool met_interruption;

static bool is_slow_file(long fd)
{
    struct stat status;
    return sys_fstat((int)fd, &status) == 0 && !S_ISREG(status.st_mode);
}

// The calls that SA_RESTART applies to, as signal(7) lists them. Others restart whatever the flags,
// or only look restarted because a loop is about to make them again.
static bool can_be_interrupted(long call, const ucontext_t *context)
{
    long first = arch_context_argument(context, 0), second = arch_context_argument(context, 1);
    switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_ioctl:
        return is_slow_file(first);
    case SYS_fcntl:
        return second == F_SETLKW || second == F_OFD_SETLKW;
    case SYS_futex:
        second &= FUTEX_CMD_MASK;
        return second == FUTEX_WAIT || second == FUTEX_WAIT_BITSET;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_tee:
    case SYS_vmsplice:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
    case SYS_flock:
    case SYS_openat:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

static bool next_handler_interrupts(const ucontext_t *context)
{
    uint64_t due = signals_pending() & ~signals_mask_of(context) & ~CPU_TIME_SIGNALS;
    for (; due; due &= due - 1) {
        struct kernel_action action = signals_get_action(__builtin_ctzll(due) + 1);
        if (action.handler != SIG_DFL && action.handler != SIG_IGN)
            return !(action.flags & SA_RESTART);
    }
    return false;
}

void overtaking_mend(ucontext_t *context)
{
    if (!arch_context_left_system_call(context))
        return;
    long call = arch_context_restarted_call(context);
    if (arch_context_result(context) == -EINTR)
        met_interruption = true;
    else if (call >= 0 && next_handler_interrupts(context) && can_be_interrupted(call, context))
        arch_context_end_call(context, -EINTR);
}

bool overtaking_met_interruption(void)
{
    bool has_met = met_interruption;
    met_interruption = false;
    return has_met;
}

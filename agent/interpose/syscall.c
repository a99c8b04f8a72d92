// Gives the calls that a host makes through syscall() the same care as their libc wrappers get.
#include "interpose/exec.h"
#include "interpose/futex_locks.h"
#include "interpose/memory_maps.h"
#include "interpose/restrictions.h"
#include "interpose/signals.h"
#include "interpose/uring.h"
#include "interpose/waits.h"
#include "interpose/wrapper.h"
#include "lifecycle/confinement.h"
#include "lifecycle/ending.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/process.h"
#include "lifecycle/threads.h"
#include "os/peek.h"

#include <linux/sched.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    ARGUMENT_COUNT = 6,
    // No result of syscall(), which turns the kernel's errors into -1.
    NOT_LOOKED_AFTER = -2,
};

WITHOUT_THREAD_POINTER static long pass_on(long number, const long *a)
{
    return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

// A child with a stack of its own does not come back through here.
static long fork_with(unsigned long flags, long number, const long *arguments)
{
    bool is_followed = lifecycle_before_clone(flags);
    long child = pass_on(number, arguments);
    if (child == 0 && is_followed)
        lifecycle_after_fork();
    return child;
}

static unsigned long clone3_flags(long address)
{
    struct clone_args request;
    return peek((uintptr_t)address, &request.flags, sizeof request.flags) ? request.flags
                                                                          : CLONE_VM;
}

// pselect6 takes the address of its mask in a struct.
static uintptr_t pselect_mask(long address)
{
    uintptr_t mask;
    return peek((uintptr_t)address, &mask, sizeof mask) ? mask : 0;
}

static long alone(long number, const long *arguments)
{
    bool had_own_thread = lifecycle_pause_own_thread();
    long result = pass_on(number, arguments);
    lifecycle_after_setns();
    if (had_own_thread)
        lifecycle_resume_own_thread();
    return result;
}

static long signal_call(long number, const long *a)
{
    if (number == SYS_rt_sigaction)
        return raw_sigaction((int)a[0], (void *)a[1], (void *)a[2], (size_t)a[3]);
    if (number == SYS_rt_sigprocmask)
        return raw_sigprocmask((int)a[0], (void *)a[1], (void *)a[2], (size_t)a[3]);
    return raw_sigaltstack((void *)a[0], (void *)a[1]);
}

// Through libc, since Syscall User Dispatch and some filters go by where a call comes from.
static long pass_signal_call_on(long number, long *a)
{
    // Other threads are still sampled.
    if (number == SYS_rt_sigaction && (int)a[0] == TICK_SIGNAL && !calls_have_left_process())
        a[1] = 0;
    return pass_on(number, a);
}

// `caller` is no copy, which would grow the wrapper's frame, and hide its record from the walk of a
// sleeping thread.
static __attribute__((noinline)) long look_after(long number, long *a,
                                                 const struct registers *caller)
{
    switch (number) {
    case SYS_futex:
        return futex_locks_system_call(a, *caller);
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return memory_maps_system_call(number, a, *caller);
    case SYS_prctl:
        return raw_prctl(a);
    case SYS_seccomp:
        return raw_seccomp(a);
    case SYS_landlock_restrict_self:
        lifecycle_before_confinement();
        break;
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
        return uring_system_call(number, a, *caller);
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_sigaltstack:
        return agent_has_stepped_aside() ? pass_signal_call_on(number, a)
                                         : libc_result(signal_call(number, a));
    case SYS_rt_sigsuspend:
        return raw_wait(number, a, (uintptr_t)a[0]);
    case SYS_ppoll:
        return raw_wait(number, a, (uintptr_t)a[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return raw_wait(number, a, (uintptr_t)a[4]);
    case SYS_pselect6:
        return raw_wait(number, a, pselect_mask(a[5]));
#ifdef SYS_fork
    case SYS_fork:
        return fork_with(0, number, a);
#endif
    case SYS_clone:
        return fork_with((unsigned long)a[0], number, a);
    case SYS_clone3:
        return fork_with(clone3_flags(a[0]), number, a);
    case SYS_unshare:
    case SYS_setns:
        return alone(number, a);
    case SYS_execve:
        return raw_execve(a);
    case SYS_execveat:
        return raw_execveat(a);
    case SYS_exit:
        lifecycle_exit_thread((int)a[0]);
        break;
    case SYS_setrlimit:
        lifecycle_before_limit(0, (int)a[0], (void *)a[1]);
        break;
    case SYS_prlimit64:
        lifecycle_before_limit((pid_t)a[0], (int)a[1], (void *)a[2]);
        break;
    default:
        return NOT_LOOKED_AFTER;
    }
    return pass_on(number, a);
}

// The host may call this with a thread pointer of its own, or in order to set one.
WITHOUT_THREAD_POINTER EXPORT long syscall(long number, ...)
{
    long a[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        a[i] = va_arg(list, long);
    va_end(list);

    if (number == SYS_exit_group)
        lifecycle_end(END_IMMEDIATE_EXIT, (int)a[0]);
    long result = arch_has_libc_thread_pointer() ? look_after(number, a, &ARCH_CALLER_REGISTERS())
                                                 : NOT_LOOKED_AFTER;
    return result == NOT_LOOKED_AFTER ? pass_on(number, a) : result;
}

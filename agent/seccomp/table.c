#include "seccomp/table.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

// clang-format off
#define ANY(name, uses) {#name, SYS_##name, ANY_ARGUMENTS, uses, 0}
#define WITH(name, index, value, uses) {#name, SYS_##name, index, uses, (long)(value)}
// clang-format on

#define BARE_THREAD \
    (CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES | CLONE_SYSVSEM | CLONE_UNTRACED)
#define LIBC_THREAD                                                                     \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND | CLONE_THREAD | \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)
#define OWN_USER_CLOCK (-3) // thread_user_clock(0)
#define OWN_THREADS (CALL_FOR_ERRAND | CALL_FOR_HELPER)

// Filters commonly look at the arguments that are given here. Each call ends with a row for any
// arguments, so one that is made in a new way is still held to the filter. test_confinement.py
// checks the table against the sources.
const struct call calls[] = {
    WITH(clock_gettime, 0, CLOCK_THREAD_CPUTIME_ID, CALL_VITAL),
    WITH(clock_gettime, 0, CLOCK_PROCESS_CPUTIME_ID, CALL_VITAL),
    WITH(clock_gettime, 0, OWN_USER_CLOCK, CALL_VITAL),
    WITH(clock_gettime, 0, CLOCK_MONOTONIC, CALL_VITAL),
    WITH(clock_gettime, 0, CLOCK_REALTIME, CALL_VITAL),
    ANY(clock_gettime, CALL_FOR_PERF | CALL_FOR_HELPER | CALL_TO_ATTACH), // a thread's, by its id
    ANY(rt_sigreturn, CALL_VITAL),
    ANY(rt_sigprocmask, CALL_VITAL),
    ANY(rt_sigpending, CALL_VITAL),
    ANY(rt_sigaction, CALL_VITAL),
    ANY(rt_sigtimedwait, CALL_VITAL),
    ANY(getpid, CALL_VITAL),
    ANY(gettid, CALL_VITAL),
    ANY(timer_settime, CALL_VITAL),
    ANY(timer_delete, CALL_VITAL),
    WITH(futex, 1, FUTEX_WAIT_PRIVATE, CALL_VITAL),
    WITH(futex, 1, FUTEX_WAKE_PRIVATE, CALL_VITAL),
    WITH(futex, 1, FUTEX_WAIT, OWN_THREADS),
    WITH(futex, 1, FUTEX_WAIT_BITSET_PRIVATE, CALL_FOR_HELPER),
    WITH(futex, 1, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, CALL_FOR_HELPER), // pthread_join
    WITH(futex, 1, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, CALL_TO_ATTACH),
    ANY(futex, CALL_SPARE),
    ANY(write, CALL_VITAL),
    ANY(pread64, CALL_VITAL),
    ANY(fstat, CALL_VITAL),
    ANY(munmap, CALL_VITAL),
#ifdef SYS_arch_prctl
    ANY(arch_prctl, CALL_FOR_POINTER),
#endif

    ANY(timer_create, CALL_TO_FOLLOW),
    ANY(sigaltstack, CALL_TO_FOLLOW),
    WITH(mmap, 2, PROT_READ | PROT_WRITE, CALL_TO_FOLLOW),
    WITH(mmap, 2, PROT_NONE, CALL_TO_START | CALL_FOR_HELPER),
    WITH(mmap, 2, PROT_READ, CALL_TO_START | CALL_FOR_PERF),
    WITH(mmap, 2, PROT_READ | PROT_EXEC, CALL_TO_START),
    ANY(mmap, CALL_SPARE),
    WITH(mprotect, 2, PROT_NONE, CALL_SPARE),
    WITH(mprotect, 2, PROT_READ, CALL_TO_START),
    WITH(mprotect, 2, PROT_READ | PROT_WRITE, CALL_TO_START | CALL_FOR_HELPER),
    ANY(mprotect, CALL_SPARE),
    WITH(madvise, 2, MADV_WIPEONFORK, CALL_TO_START),
    WITH(madvise, 2, MADV_DONTNEED, CALL_FOR_HELPER),
    ANY(madvise, CALL_SPARE),
    ANY(uname, CALL_TO_START),
    ANY(clock_getres, CALL_SPARE),
    ANY(gettimeofday, CALL_SPARE), // for the host, while the loader is still at work

    WITH(openat, 2, O_RDONLY | O_CLOEXEC | O_NOCTTY, CALL_TO_OPEN),
    ANY(openat, CALL_TO_OPEN),
    ANY(read, CALL_TO_OPEN),
    ANY(close, CALL_TO_OPEN),
    ANY(newfstatat, CALL_TO_OPEN),
    ANY(geteuid, CALL_TO_OPEN),
    WITH(fcntl, 1, F_OFD_SETLK, CALL_TO_OPEN),
    WITH(fcntl, 1, F_DUPFD_CLOEXEC, CALL_SPARE),
    WITH(fcntl, 1, F_SETLK, CALL_SPARE),
    WITH(fcntl, 1, F_SETOWN_EX, CALL_FOR_PERF),
    WITH(fcntl, 1, F_GETOWN_EX, CALL_FOR_PERF),
    WITH(fcntl, 1, F_SETSIG, CALL_FOR_PERF),
    WITH(fcntl, 1, F_SETFL, CALL_FOR_PERF),
    ANY(fcntl, CALL_SPARE),
    ANY(fchmod, CALL_SPARE),
    ANY(ftruncate, CALL_SPARE),
    ANY(renameat, CALL_SPARE),
    ANY(unlinkat, CALL_SPARE),
    ANY(getdents64, CALL_SPARE),
    ANY(readlinkat, CALL_SPARE),
    ANY(getcwd, CALL_SPARE),

    ANY(perf_event_open, CALL_FOR_PERF),
    WITH(ioctl, 1, PERF_EVENT_IOC_REFRESH, CALL_FOR_PERF),
    ANY(ioctl, CALL_SPARE),
    WITH(prlimit64, 2, NULL, CALL_FOR_PERF),
    ANY(prlimit64, CALL_SPARE),

    WITH(clone, 0, BARE_THREAD | CLONE_CHILD_CLEARTID | CLONE_FS, CALL_FOR_ERRAND),
    WITH(clone, 0, BARE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
         CALL_FOR_ERRAND),
    WITH(clone, 0, LIBC_THREAD, CALL_FOR_HELPER),
    ANY(clone, CALL_SPARE),
    ANY(exit, OWN_THREADS),
    ANY(close_range, OWN_THREADS),
    ANY(clone3, CALL_FOR_HELPER),
    ANY(rseq, CALL_FOR_HELPER),
    ANY(set_robust_list, CALL_FOR_HELPER),

    WITH(prctl, 0, PR_GET_NAME, CALL_SPARE),
    WITH(prctl, 0, PR_GET_SECCOMP, CALL_SPARE),
    WITH(prctl, 0, PR_SET_NAME, CALL_SPARE),
    WITH(prctl, 0, PR_GET_TIMERSLACK, CALL_SPARE),
    WITH(prctl, 0, PR_SET_TIMERSLACK, CALL_SPARE),
    ANY(prctl, CALL_SPARE),
    ANY(rt_tgsigqueueinfo, CALL_TO_WAKE),
    ANY(process_vm_readv, CALL_SPARE),
    ANY(sched_getscheduler, CALL_SPARE),
    ANY(sched_setscheduler, CALL_SPARE),
    ANY(nanosleep, CALL_TO_ATTACH),
    ANY(tgkill, CALL_TO_ATTACH),
    ANY(ppoll, CALL_TO_ATTACH),
    ANY(getppid, CALL_SPARE),
    ANY(getrandom, CALL_SPARE),
    ANY(getrusage, CALL_SPARE),
    ANY(wait4, CALL_SPARE),
    ANY(socketpair, CALL_SPARE),
    ANY(sendmsg, CALL_SPARE),
    ANY(recvmsg, CALL_FOR_WRITER),
    ANY(brk, CALL_TO_ATTACH), // the loader allocates
    ANY(memfd_create, CALL_TO_ATTACH),
    ANY(pipe2, CALL_TO_ATTACH),
    ANY(restart_syscall, CALL_TO_ATTACH), // a thread that was stopped in its sleep

    // To look at a program before it is started.
    ANY(capget, CALL_SPARE),
    ANY(faccessat, CALL_SPARE),
    ANY(get_robust_list, CALL_SPARE),
    ANY(getresgid, CALL_SPARE),
    ANY(getresuid, CALL_SPARE),
    ANY(getxattr, CALL_SPARE),
    ANY(statfs, CALL_SPARE),
};

const size_t call_count = sizeof calls / sizeof *calls;
_Static_assert(sizeof calls / sizeof *calls <= 8 * sizeof(struct call_set), "a bit for each row");

const struct call *call_set_find(const struct call_set *set, unsigned uses)
{
    for (size_t row = 0; row < call_count; row++)
        if (call_set_holds(set, row) && calls[row].uses & uses)
            return &calls[row];
    return NULL;
}

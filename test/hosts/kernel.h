// What hosts need to go around libc.
#ifndef KERNEL_H
#define KERNEL_H

#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define SIGNAL_BIT(signo) (1ULL << ((signo)-1))
#define BLOCKABLE_SIGNALS (~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

struct kernel_sigaction {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline void inline_set_mask(uint64_t mask)
{
    MUST(inline_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask) == 0);
}

// Makes a system call fail with `error`, in this thread and all that it starts.
static inline void forbid_syscall(unsigned number, unsigned error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(filter), filter};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

// Gives the listed calls one action and all others another. `flags` are those of seccomp(2).
static inline void install_filter(const int *calls, int count, unsigned listed, unsigned others,
                                  unsigned flags)
{
    struct sock_filter filter[256] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog program = {1, filter};
    for (int i = 0; i < count; i++)
        filter[program.len++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    filter[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
    filter[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
}

static inline void allow_only(const int *calls, int count, unsigned flags)
{
    install_filter(calls, count, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, flags);
}

static inline void kill_for(int call, unsigned flags)
{
    install_filter(&call, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, flags);
}

// Computes for several ticks, with no system call and no clock.
__attribute__((noinline, noclone, unused)) static void spin_without_calls(void)
{
    for (long i = 0; i < 80000000; i++)
        __asm__ volatile("" : "+r"(i));
}

// A number from /proc/self/status, such as "Threads:".
static inline unsigned long long status_field(const char *name, int base)
{
    char text[8192];
    int fd = open("/proc/self/status", O_RDONLY);
    ssize_t size = read(fd, text, sizeof text - 1);
    MUST(size > 0 && close(fd) == 0);
    text[size] = 0;
    const char *field = strstr(text, name);
    MUST(field != NULL);
    return strtoull(field + strlen(name), NULL, base);
}

#endif

// Raw system calls. Unlike libc's, they cannot be interposed, are no cancellation points and leave
// errno alone: a failure is a negative errno. Signal-safe.
#ifndef OS_SYSCALL_H
#define OS_SYSCALL_H

#include "arch/arch.h"
#include "os/calls.h"
#include "os/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static inline long syscall_unless_barred(long number, long a, long b, long c, long d, long e,
                                         long f)
{
    if (__builtin_expect(atomic_load_explicit(&calls_are_checked, memory_order_relaxed), 0))
        return calls_make_checked(number, a, b, c, d, e, f);
    return arch_syscall(number, a, b, c, d, e, f);
}

#define SYSCALL_PADDED(make, number, a, b, c, d, e, f, ...) \
    make(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL_NAMED(make, name, ...) SYSCALL_PADDED(make, SYS_##name, __VA_ARGS__)
// sys(write, fd, data, size). The call must have a row in calls.c.
#define sys(...) SYSCALL_NAMED(syscall_unless_barred, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
// For a call that is the host's own, and for a vital one where there may be no thread pointer.
#define sys_unchecked(...) SYSCALL_NAMED(arch_syscall, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

// The default model may allocate on a thread's first access.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// Zeroed pages that cost nothing until touched, or NULL. MAP_STACK keeps huge pages away.
static inline void *sys_map(size_t size)
{
    long address = sys(mmap, 0, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

static inline int sys_open(const char *path, int flags)
{
    return (int)sys(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0600);
}

static inline int sys_stat(const char *path, int flags, struct stat *ret)
{
    *ret = (struct stat){0};
    return (int)sys(newfstatat, AT_FDCWD, path, ret, flags);
}

static inline int sys_fstat(int fd, struct stat *ret)
{
    *ret = (struct stat){0};
    return (int)sys(fstat, fd, ret);
}

static inline struct rlimit sys_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(prlimit64, 0, resource, 0, &limit);
    return limit;
}

// How often the calling thread has left its CPU. Negative if a seccomp filter keeps that from us.
struct switches {
    long sleeps, preemptions;
};

static inline struct switches sys_switches(void)
{
    struct rusage usage = {.ru_nvcsw = -1, .ru_nivcsw = -1};
    sys(getrusage, RUSAGE_THREAD, &usage);
    return (struct switches){usage.ru_nvcsw, usage.ru_nivcsw};
}

struct file_identity {
    dev_t device;
    ino_t inode;
};

static inline struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino};
}

static inline bool is_same_file(struct file_identity identity, const struct stat *status)
{
    return identity.device == status->st_dev && identity.inode == status->st_ino;
}

#endif

// The calls that wait with another signal mask. When a signal ends such a wait, a tick may be due
// as well and be delivered first. Returning from it restores the old mask, so the call would fail
// with EINTR while the host's signal stays pending. Then the call is made again, which delivers it.
#include "interpose/waits.h"

#include "events/lockstep.h"
#include "interpose/wrapper.h"
#include "os/peek.h"
#include "os/signals.h"
#include "signals/overtaking.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

static bool was_overtaken(uintptr_t mask)
{
    uint64_t blocked;
    if (!overtaking_met_interruption() || errno != EINTR || !peek(mask, &blocked, sizeof blocked))
        return false;
    return signals_pending() & ~blocked;
}

long raw_wait(long number, const long *a, uintptr_t mask)
{
    long result;
    overtaking_met_interruption();
    do
        result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    while (result < 0 && was_overtaken(mask));
    return result;
}

#define WRAP_WAIT(name, parameters, arguments)                                        \
    EXPORT int name parameters                                                        \
    {                                                                                 \
        int result;                                                                   \
        overtaking_met_interruption();                                                \
        while ((result = NEXT(name) arguments) < 0 && was_overtaken((uintptr_t)mask)) \
            continue;                                                                 \
        lockstep_after_wait();                                                        \
        return result;                                                                \
    }

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t size);
int __xpg_sigpause(int signo);

// clang-format off
WRAP_WAIT(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                  const sigset_t *mask),
          (fds, count, timeout, mask))
WRAP_WAIT(__ppoll_chk, (struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                        const sigset_t *mask, size_t size),
          (fds, count, timeout, mask, size))
WRAP_WAIT(pselect, (int count, fd_set *in, fd_set *out, fd_set *urgent,
                    const struct timespec *timeout, const sigset_t *mask),
          (count, in, out, urgent, timeout, mask))
WRAP_WAIT(epoll_pwait, (int fd, struct epoll_event *events, int count, int timeout,
                        const sigset_t *mask),
          (fd, events, count, timeout, mask))
WRAP_WAIT(epoll_pwait2, (int fd, struct epoll_event *events, int count,
                         const struct timespec *timeout, const sigset_t *mask),
          (fd, events, count, timeout, mask))
WRAP_WAIT(sigsuspend, (const sigset_t *mask), (mask))
// clang-format on

// What sigpause() stands for. libc's own reaches sigsuspend() past the wrapper.
EXPORT int __xpg_sigpause(int signo)
{
    sigset_t mask;
    if (sigprocmask(SIG_BLOCK, NULL, &mask) < 0 || sigdelset(&mask, signo) < 0)
        return -1;
    return sigsuspend(&mask);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

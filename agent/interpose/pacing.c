// The waits by which programs pace their loops.
#include "events/lockstep.h"
#include "interpose/wrapper.h"
#include "store/process.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define WRAP_PACING(name, parameters, arguments) \
    EXPORT int name parameters                   \
    {                                            \
        int result = NEXT(name) arguments;       \
        lockstep_after_wait();                   \
        return result;                           \
    }

// clang-format off
WRAP_PACING(nanosleep, (const struct timespec *time, struct timespec *left), (time, left))
WRAP_PACING(clock_nanosleep,
            (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
            (clock, flags, time, left))
WRAP_PACING(usleep, (useconds_t time), (time))
WRAP_PACING(poll, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout))
WRAP_PACING(select, (int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *timeout),
            (count, in, out, urgent, timeout))
WRAP_PACING(epoll_wait, (int fd, struct epoll_event *events, int count, int timeout),
            (fd, events, count, timeout))
WRAP_PACING(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     clockid_t clock, const struct timespec *time),
            (condition, mutex, clock, time))
WRAP_PACING(sem_timedwait, (sem_t *semaphore, const struct timespec *time), (semaphore, time))
WRAP_PACING(sem_clockwait, (sem_t *semaphore, clockid_t clock, const struct timespec *time),
            (semaphore, clock, time))
WRAP_PACING(pause, (void), ())
WRAP_PACING(sigwait, (const sigset_t *set, int *signo), (set, signo))
WRAP_PACING(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
// clang-format on

static atomic_bool has_timer_descriptor;

EXPORT int timerfd_create(int clock, int flags)
{
    has_timer_descriptor = true;
    return NEXT(timerfd_create)(clock, flags);
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
    // An attached agent has not seen the descriptors being made.
    if (!(has_timer_descriptor || process.is_attached) || size != sizeof(uint64_t))
        return NEXT(read)(fd, buffer, size);
    ssize_t result = NEXT(read)(fd, buffer, size);
    lockstep_after_wait();
    return result;
}

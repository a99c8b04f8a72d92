// Subjects that sleep in every kind of blocking call. None may fail, end early or be cut short.
#include "subject.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    NAP_MS = 30,
    TRANSFER_SIZE = 1 << 20,
};

static const struct timespec nap = {0, NAP_MS * 1000000L};
static int quiet[2];

static struct timespec deadline(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += (time.tv_nsec + nap.tv_nsec) / 1000000000;
    time.tv_nsec = (time.tv_nsec + nap.tv_nsec) % 1000000000;
    return time;
}

static bool in_nanosleep(void)
{
    return nanosleep(&nap, NULL) == 0;
}

static bool in_poll(void)
{
    return poll(NULL, 0, NAP_MS) == 0;
}

static bool in_select(void)
{
    return select(0, NULL, NULL, NULL, &(struct timeval){0, NAP_MS * 1000L}) == 0;
}

static bool in_ppoll(void)
{
    sigset_t mask, after;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    return ppoll(NULL, 0, &nap, &mask) == 0 && pthread_sigmask(SIG_BLOCK, NULL, &after) == 0 &&
           !sigismember(&after, SIGUSR2);
}

static bool in_epoll_wait(void)
{
    static int set;
    set = set ? set : epoll_create1(0);
    return epoll_wait(set, &(struct epoll_event){0}, 1, NAP_MS) == 0;
}

static bool in_sigtimedwait(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    return sigtimedwait(&set, NULL, &nap) < 0 && errno == EAGAIN;
}

// The kernel counts this timeout in ticks, and may round it down.
static bool in_recv(void)
{
    struct timeval timeout = {0, (NAP_MS + 20) * 1000L};
    MUST(setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    return recv(quiet[0], &(char){0}, 1, 0) < 0 && errno == EAGAIN;
}

static bool in_sem_wait(void)
{
    static sem_t never;
    struct timespec until = deadline();
    return sem_clockwait(&never, CLOCK_MONOTONIC, &until) < 0 && errno == ETIMEDOUT;
}

static bool in_pause(void)
{
    pause();
    return false;
}

static bool in_read(void)
{
    int ends[2];
    return pipe(ends) == 0 && read(ends[0], &(char){0}, 1) == 1;
}

static bool in_mutex_lock(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
    return false;
}

static bool in_long_write(void)
{
    static char data[TRANSFER_SIZE];
    int ends[2];
    return pipe(ends) == 0 && write(ends[1], data, sizeof data) == sizeof data;
}

static bool in_long_writev(void)
{
    static char data[TRANSFER_SIZE];
    int ends[2];
    return pipe(ends) == 0 && writev(ends[1], &(struct iovec){data, sizeof data}, 1) == sizeof data;
}

static const struct sleeper {
    const char *name;
    bool (*sleep)(void);
} sleepers[] = {
    {"nanosleep", in_nanosleep},
    {"poll", in_poll},
    {"select", in_select},
    {"ppoll", in_ppoll},
    {"epoll_wait", in_epoll_wait},
    {"sigtimedwait", in_sigtimedwait},
    {"recv", in_recv},
    {"sem_wait", in_sem_wait},
    {"pause", in_pause},
    {"read", in_read},
    {"mutex_lock", in_mutex_lock},
    {"long_write", in_long_write},
    {"long_writev", in_long_writev},
};

static NOT_INLINED void *sleep_for_ever(void *argument)
{
    const struct sleeper *sleeper = argument;
    for (;; ++*progress) {
        struct timespec earliest = deadline(), now;
        CHECK(sleeper->sleep(), "%s has ended with: %m", sleeper->name);
        clock_gettime(CLOCK_MONOTONIC, &now);
        CHECK(now.tv_sec > earliest.tv_sec ||
                  (now.tv_sec == earliest.tv_sec && now.tv_nsec >= earliest.tv_nsec),
              "%s has ended early", sleeper->name);
    }
}

// In the named call, or with a thread in each.
static void sleep_in(const char *name)
{
    const struct sleeper *own = sleepers;
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) == 0);
    for (const struct sleeper *each = sleepers; each < sleepers + COUNT(sleepers); each++) {
        if (strcmp(name, "all") == 0 && each != own)
            MUST(pthread_setname_np(start_thread(sleep_for_ever, (void *)each), each->name) == 0);
        else if (strcmp(name, each->name) == 0)
            own = each;
    }
    ready();
    sleep_for_ever((void *)own);
}

int main(int argc, char **argv)
{
    (void)argc;
    return run_scenario((const struct scenario[]){{"sleep", sleep_in}, {0}}, argv);
}

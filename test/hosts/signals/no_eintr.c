// Threads alternate work with nanosleep, poll, epoll_wait, select,
// sem_timedwait and sigsuspend. No wait may be interrupted by a signal they did
// not ask for.
#include "burn.h"
#include "host.h"
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>

enum {
    ROUNDS = 100,
    WAIT_MS = 3
};
static int epoll_fd;
static sem_t never_posted;
static volatile sig_atomic_t alarmed;

static void wait_nanosleep(void)
{
    struct timespec delay = {0, WAIT_MS * 1000000};
    CHECK(nanosleep(&delay, NULL) == 0, "nanosleep: %m");
}

static void wait_poll(void)
{
    CHECK(poll(NULL, 0, WAIT_MS) == 0, "poll: %m");
}

static void wait_epoll(void)
{
    struct epoll_event event;
    CHECK(epoll_wait(epoll_fd, &event, 1, WAIT_MS) == 0, "epoll_wait: %m");
}

static void wait_select(void)
{
    struct timeval delay = {0, WAIT_MS * 1000};
    CHECK(select(0, NULL, NULL, NULL, &delay) == 0, "select: %m");
}

static void wait_semaphore(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += WAIT_MS * 1000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    CHECK(sem_timedwait(&never_posted, &deadline) < 0 && errno == ETIMEDOUT, "sem_timedwait: %m");
}

static void note_alarm(int signo)
{
    alarmed = 1;
}

static void wait_sigsuspend(void)
{
    struct itimerval once = {.it_value = {0, WAIT_MS * 1000}};
    sigset_t none;
    sigemptyset(&none);
    alarmed = 0;
    MUST(setitimer(ITIMER_REAL, &once, NULL) == 0);
    sigsuspend(&none);
    CHECK(alarmed, "sigsuspend returned before the alarm");
}

static void (*const waits[])(void) = {wait_nanosleep, wait_poll,      wait_epoll,
                                      wait_select,    wait_semaphore, wait_sigsuspend};

static void *work(void *index)
{
    for (int i = 0; i < ROUNDS; i++) {
        burn(MS / 2);
        waits[(intptr_t)index]();
    }
    return NULL;
}

int main(void)
{
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    MUST(pthread_sigmask(SIG_BLOCK, &alarm_only, NULL) == 0);
    set_handler(SIGALRM, note_alarm, 0);
    MUST((epoll_fd = epoll_create1(0)) >= 0);
    MUST(sem_init(&never_posted, 0, 0) == 0);

    // The main thread waits too: process-directed signals favour it.
    pthread_t threads[COUNT(waits)];
    for (intptr_t i = 1; i < COUNT(waits); i++)
        threads[i] = start_thread(work, (void *)i);
    work(NULL);
    for (int i = 1; i < COUNT(waits); i++)
        join_thread(threads[i]);
    printf("%d waits and no interruption\n", COUNT(waits) * ROUNDS);
}

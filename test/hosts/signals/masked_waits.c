// Takes a signal only inside the calls that wait with another mask, thousands of times. Whenever
// one of them is interrupted, the handler must have run.
#include "burn.h"
#include "host.h"
#include <poll.h>
#include <sys/epoll.h>

static volatile sig_atomic_t has_run;

static void note(int signo)
{
    has_run = 1;
}

static int wait_in_turn(long round, int epoll_fd, const sigset_t *mask)
{
    struct epoll_event event;
    switch (round % 4) {
    case 0:
        return sigsuspend(mask);
    case 1:
        return ppoll(NULL, 0, NULL, mask);
    case 2:
        return pselect(0, NULL, NULL, NULL, NULL, mask);
    default:
        return epoll_pwait(epoll_fd, &event, 1, -1, mask);
    }
}

int main(void)
{
    const int epoll_fd = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    block_all_signals();
    set_handler(SIGUSR1, note, 0);
    for (long round = 0; thread_cpu_usec() < 200 * MS; round++) {
        has_run = 0;
        MUST(kill(getpid(), SIGUSR1) == 0);
        MUST(wait_in_turn(round, epoll_fd, &none) < 0 && errno == EINTR);
        CHECK(has_run, "wait %ld was interrupted without its signal", round % 4);
    }
    burn(200 * MS);
    puts("every interruption had its signal");
}

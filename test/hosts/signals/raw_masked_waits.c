// Takes a signal only inside sigpause() and the masked waits of syscall(), thousands of times.
// Whenever one of them is interrupted, the handler must have run.
#include "burn.h"
#include "kernel.h"
#include <sys/epoll.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    FORMS = 5
};

static volatile sig_atomic_t has_run;

static void note(int signo)
{
    has_run = 1;
}

static long wait_in_form(long form, int epoll_fd)
{
    const uint64_t none = 0;
    const uintptr_t mask_and_size[] = {(uintptr_t)&none, sizeof none};
    struct epoll_event event;
    switch (form) {
    case 0:
        return sigpause(SIGUSR1);
    case 1:
        return syscall(SYS_rt_sigsuspend, &none, sizeof none);
    case 2:
        return syscall(SYS_ppoll, NULL, 0, NULL, &none, sizeof none);
    case 3:
        return syscall(SYS_pselect6, 0, NULL, NULL, NULL, NULL, mask_and_size);
    default:
        return syscall(SYS_epoll_pwait, epoll_fd, &event, 1, -1, &none, sizeof none);
    }
}

int main(void)
{
    const int epoll_fd = epoll_create1(0);
    block_all_signals();
    set_handler(SIGUSR1, note, 0);
    for (long round = 0; thread_cpu_usec() < 400 * MS; round++) {
        has_run = 0;
        MUST(kill(getpid(), SIGUSR1) == 0);
        MUST(wait_in_form(round % FORMS, epoll_fd) < 0 && errno == EINTR);
        CHECK(has_run, "wait %ld was interrupted without its signal", round % FORMS);
    }
    burn(200 * MS);
    puts("every interruption had its signal");
}

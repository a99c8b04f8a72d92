// Its children end from a timer's handler, by _exit or by exec, wherever it finds them: in
// malloc, in pthread_create, in a failing exec. None may hang.
#include "burn.h"
#include "host.h"

static char *child_argv[] = {NULL, "0", "6", NULL};

static void leave(int signo)
{
    if (signo == SIGALRM)
        _exit(6);
    unblock_all_signals();
    execv(child_argv[0], child_argv);
}

static void *allocate(void *unused)
{
    void *volatile block = malloc(1 << 20);
    free(block);
    return NULL;
}

static void be_busy_until(int signo, long microseconds)
{
    timer_t timer;
    set_handler(signo, leave, 0);
    MUST(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = signo}, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, microseconds * 1000}},
                       NULL) == 0);
    for (;;) {
        run_threads(1, allocate);
        allocate(NULL);
        execl("/nonexistent", "nonexistent", NULL);
    }
}

int main(void)
{
    child_argv[0] = sibling_path("support/child");
    for (int round = 0; round < 40; round++) {
        pid_t child = must_fork();
        if (child == 0)
            be_busy_until(round % 4 ? SIGALRM : SIGUSR1, 500 + 37 * round);
        expect_exit(child, 6);
    }
    burn(250 * MS);
}

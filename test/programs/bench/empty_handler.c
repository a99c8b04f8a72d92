// Preloaded, it has each tick that finds the process running send a signal, and does nothing with
// it. No profiler that takes a signal for each sample can cost less.
#include <signal.h>
#include <stdlib.h>
#include <time.h>

static void do_nothing(int signo)
{
    (void)signo;
}

__attribute__((constructor)) static void start(void)
{
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    struct itimerspec every_tick = {{0, 50000}, {0, 50000}};
    timer_t timer;
    if (sigaction(SIGPROF, &action, NULL) ||
        timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) ||
        timer_settime(timer, 0, &every_tick, NULL))
        abort();
}

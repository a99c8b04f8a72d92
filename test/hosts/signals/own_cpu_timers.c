// Runs a POSIX timer of its own on the thread's CPU clock. Its expiries must add up to the time
// used, and each must carry its value.
#include "burn.h"
#include "host.h"

enum {
    PERIOD_MS = 10,
    WORK_MS = 300,
    VALUE = 77
};
static volatile sig_atomic_t expiries;

static void count_expiry(int signo, siginfo_t *info, void *context)
{
    CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == VALUE, "a foreign expiry");
    expiries += 1 + info->si_overrun;
}

int main(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = VALUE};
    const struct timespec period = {0, PERIOD_MS * 1000000L};
    timer_t timer;
    set_info_handler(SIGRTMIN, count_expiry, 0);
    MUST(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    const long start = thread_cpu_usec();
    MUST(timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
    while (expiries < WORK_MS / PERIOD_MS)
        burn(MS);
    MUST(timer_delete(timer) == 0);
    CHECK(thread_cpu_usec() - start >= WORK_MS * MS, "the timer ran fast");
    puts("own timer kept time");
}

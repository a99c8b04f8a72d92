// Uses SIGPROF and ITIMER_PROF itself. It must get about one tick per 10 ms of
// CPU while its timer runs and none once the timer is stopped.
#include "burn.h"
#include "host.h"
#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void count_tick(int signo)
{
    ticks++;
}

static void set_interval(long usec)
{
    struct itimerval timer = {{0, usec}, {0, usec}};
    MUST(setitimer(ITIMER_PROF, &timer, NULL) == 0);
}

int main(void)
{
    set_handler(SIGPROF, count_tick, SA_RESTART);
    set_interval(10 * MS);
    burn(400 * MS);
    set_interval(0);
    const int counted = ticks;
    burn(100 * MS);
    CHECK(counted >= 20 && counted <= 60, "%d ticks, expected about 40", counted);
    CHECK(ticks == counted, "%d ticks after stopping", ticks - counted);
    puts("own ticks arrived at the requested rate");
}

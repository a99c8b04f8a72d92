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

// What ITIMER_PROF counts: all threads' time, as the scheduler's ticks charge it. On a shared CPU
// that can be far from the time that was used.
static long charged_usec(void)
{
    const clockid_t profiling_clock = -8;
    struct timespec now;
    MUST(clock_gettime(profiling_clock, &now) == 0);
    return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

int main(void)
{
    set_handler(SIGPROF, count_tick, SA_RESTART);
    const long before = charged_usec();
    set_interval(10 * MS);
    burn(400 * MS);
    set_interval(0);
    const int counted = ticks, due = (int)((charged_usec() - before) / (10 * MS));
    burn(100 * MS);
    CHECK(counted >= 20 && counted <= due + 1, "%d ticks, expected about %d", counted, due);
    CHECK(ticks == counted, "%d ticks after stopping", ticks - counted);
    puts("own ticks arrived at the requested rate");
}

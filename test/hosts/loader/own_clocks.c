// Reads the clock before main(), in a signal handler and in tight loops, through wrappers of its
// own that stand before and after the agent's. Each must see exactly the program's calls.
#include "burn.h"
#include "host.h"
#include <dlfcn.h>
#include <sys/time.h>

enum {
    READS = 300000
};

extern long shifted_reads, clock_shift;
bool early_reads_worked(void);

static long own_reads;
static struct timeval at_start;
static volatile sig_atomic_t handler_failed;

int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    static int (*next)(struct timeval *, void *);
    if (!next)
        next = dlsym(RTLD_NEXT, "gettimeofday");
    own_reads++;
    return next(time, zone);
}

static void read_first(void)
{
    gettimeofday(&at_start, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = read_first;

static void on_alarm(int signo)
{
    struct timespec now;
    for (int i = 0; i < 300; i++)
        handler_failed |= clock_gettime(CLOCK_MONOTONIC, &now);
}

static void read_each_clock(void)
{
    struct timespec shifted, utc;
    struct timeval day;
    errno = EDOM;
    MUST(gettimeofday(&day, NULL) == 0 && timespec_get(&utc, TIME_UTC) == TIME_UTC);
    MUST(clock_gettime(CLOCK_REALTIME, &shifted) == 0);
    CHECK(errno == EDOM, "a read changed errno");
    CHECK(labs(day.tv_sec - utc.tv_sec) < 1000, "the clocks disagree");
    CHECK(labs(shifted.tv_sec - clock_shift - utc.tv_sec) < 1000, "the clock is not shifted");
}

int main(void)
{
    struct timespec now;
    CHECK(at_start.tv_sec && early_reads_worked(), "an early read failed");
    set_handler(SIGALRM, on_alarm, SA_RESTART);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL) == 0);
    burn(250 * MS);
    for (int i = 0; i < READS; i++)
        read_each_clock();
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    for (int i = 0; i < 1000; i++)
        MUST(clock_gettime(1000, &now) == -1 && errno == EINVAL && timespec_get(&now, -1) == 0);
    CHECK(!handler_failed, "a read in a handler failed");
    printf("%ld and %ld reads\n", own_reads, shifted_reads);
}

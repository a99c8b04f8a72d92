// Shifts the time of day, as libfaketime does. It also reads the clock as early as code can: in its
// constructor and, like a library that times its variants, in a resolver.
#include "../host.h"
#include <dlfcn.h>
#include <sys/time.h>
#include <time.h>

long shifted_reads, clock_shift = 1000000000;
static bool has_read_early;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static __typeof__(clock_gettime) *next;
    if (!next)
        next = dlsym(RTLD_NEXT, "clock_gettime");
    int result = next(clock, time);
    if (result == 0 && clock == CLOCK_REALTIME) {
        time->tv_sec += clock_shift;
        shifted_reads++;
    }
    return result;
}

__attribute__((constructor)) static void read_early(void)
{
    struct timespec now;
    has_read_early = clock_gettime(CLOCK_MONOTONIC, &now) == 0;
}

static bool chosen(void)
{
    return has_read_early;
}

static bool (*choose(void))(void)
{
    struct timespec now = {0};
    return timespec_get(&now, TIME_UTC) == TIME_UTC && now.tv_sec ? chosen : NULL;
}

static bool dispatched(void) __attribute__((ifunc("choose")));

bool early_reads_worked(void)
{
    return dispatched();
}

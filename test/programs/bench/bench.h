// What the benchmarks' programs share.
#ifndef BENCH_H
#define BENCH_H

#include "host.h"
#include <time.h>

static inline double clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

#endif

// A program here holds several scenarios, and its argument names the one to run.
#ifndef SCENARIO_H
#define SCENARIO_H

#include "burn.h"
#include "host.h"

// Keeps a function on the stack under its own name.
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

#define SCENARIO(name)                       \
    if (argc > 1 && !strcmp(argv[1], #name)) \
    return name(), 0

static inline long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

// Prints "function microseconds".
#define TIMED(function, ...)                           \
    do {                                               \
        long start_ = now_us();                        \
        function(__VA_ARGS__);                         \
        printf(#function " %ld\n", now_us() - start_); \
    } while (0)

#endif

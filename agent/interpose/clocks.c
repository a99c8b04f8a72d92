// Counts the host's reads of the clock, by which a loop that spins until its next turn shows. Each
// wrapper ends in a jump to the real function, so it leaves no frame. Signal-safe.
#include "events/clock_reads.h"
#include "interpose/wrapper.h"

#include <sys/time.h>
#include <time.h>

#define OUT_OF_LINE WITHOUT_THREAD_POINTER __attribute__((noinline)) static

// The loader runs the resolvers of other libraries before it relocates the agent, which can then
// reach nothing outside itself, not even errno.
static bool is_relocated(void)
{
    static const volatile void *const volatile self = &self;
    return self == &self;
}

static int kernel_clock_gettime(clockid_t clock, struct timespec *time)
{
    return sys_unchecked(clock_gettime, clock, time) < 0 ? -1 : 0;
}

static int kernel_gettimeofday(struct timeval *time, void *zone)
{
    return sys_unchecked(gettimeofday, time, zone) < 0 ? -1 : 0;
}

static int kernel_timespec_get(struct timespec *time, int base)
{
    return base == TIME_UTC && kernel_clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

#define WRAP_CLOCK(name, First, Second, first, second)                                    \
    static __typeof__(name) *real_##name;                                                 \
    OUT_OF_LINE int early_##name(First first, Second second)                              \
    {                                                                                     \
        return is_relocated() ? NEXT(name)(first, second) : kernel_##name(first, second); \
    }                                                                                     \
    OUT_OF_LINE int lap_##name(First first, Second second, struct countdown *ended)       \
    {                                                                                     \
        clock_reads_end_lap(ended);                                                       \
        return real_##name(first, second);                                                \
    }                                                                                     \
    EXPORT WITHOUT_THREAD_POINTER int name(First first, Second second)                    \
    {                                                                                     \
        enum clock_reads_mode mode =                                                      \
            atomic_load_explicit(&clock_reads_mode, memory_order_acquire);                \
        if (__builtin_expect(mode == READS_PASS, 1))                                      \
            return real_##name(first, second);                                            \
        if (mode == READS_ARE_EARLY)                                                      \
            return early_##name(first, second);                                           \
        struct countdown *ended = clock_reads_count(ARCH_CALLER_STACK());                 \
        return ended ? lap_##name(first, second, ended) : real_##name(first, second);     \
    }

WRAP_CLOCK(clock_gettime, clockid_t, struct timespec *, clock, time)
WRAP_CLOCK(gettimeofday, struct timeval *restrict, void *restrict, time, zone)
WRAP_CLOCK(timespec_get, struct timespec *, int, time, base)

// Not at the first read: a look-up may need libc's thread pointer, which can be gone by then.
__attribute__((constructor)) static void find_clocks(void)
{
    real_clock_gettime = NEXT(clock_gettime);
    real_gettimeofday = NEXT(gettimeofday);
    real_timespec_get = NEXT(timespec_get);
    clock_reads_mode = READS_PASS;
}

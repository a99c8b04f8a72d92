// Clocks in nanoseconds, and random numbers. Read from the vDSO or the kernel and not through libc,
// which hosts interpose to fake the time. Signal-safe.
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

// Until this is called, every reading is a system call.
void clock_use_vdso(uintptr_t vdso_header);
// And again from this call on, for a host that forbids what the vDSO does.
void clock_avoid_vdso(void);
// CLOCK_MONOTONIC as it reads outside any time namespace, so that all processes agree on it. It is
// no deadline for the kernel.
uint64_t clock_now(void);
// How far the process's own CLOCK_MONOTONIC is ahead of that, modulo 2^64.
uint64_t clock_offset(void);
void clock_set_offset(uint64_t offset);
// 0 if the clock is gone, as a thread's is after it ended.
uint64_t clock_read(clockid_t clock);
// The scheduler's tick.
uint64_t clock_tick_ns(void);
uint64_t random_seed(void);

static inline clockid_t thread_cpu_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

// These two advance only when the kernel's tick finds the thread running, by a whole tick.
static inline clockid_t thread_tick_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4);
}

static inline clockid_t thread_user_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 5);
}

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
}

// SplitMix64.
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// a - b, or 0 if b is the larger.
static inline uint64_t excess_u64(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif

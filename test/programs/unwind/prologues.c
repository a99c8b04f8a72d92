// Calls functions with every kind of prologue and epilogue that compilers write, round after round,
// and has stepper.c interrupt each of their instructions.
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
// The linker may be told to put this out of a call's reach.
#define FAR __attribute__((section("far")))

static volatile long sink;

KEEP long leaf(long n)
{
    return n + sink;
}

KEEP long leaf_with_locals(long n)
{
    volatile long locals[20];
    locals[n & 7] = n;
    return locals[n & 7];
}

KEEP long saves_registers(long n)
{
    long a = sink, b = sink, c = sink, d = sink;
    double x = (double)sink, y = (double)sink;
    return leaf(n) * a + leaf(b) * c + d + (long)(x * y * (double)leaf(a));
}

// The path that needs no frame has a loop, and may lie behind the one that does.
KEEP long leaves_early(long n)
{
    if (__builtin_expect(n & 1, 0)) {
        for (long i = 0; i < (n & 3); i++)
            sink += i;
        return 0;
    }
    return leaf(n) + leaf(n + 1);
}

KEEP long large_frame(long n)
{
    volatile char locals[5000];
    locals[n & 7] = 1;
    return leaf(n) + locals[n & 7];
}

KEEP long huge_frame(long n)
{
    volatile char locals[70000];
    locals[n & 7] = 1;
    return leaf(n) + locals[n & 7];
}

KEEP long growing_frame(long n)
{
    volatile char locals[(n & 31) + 1];
    locals[0] = 1;
    return saves_registers(n) + locals[0];
}

KEEP long aligned_frame(long n)
{
    _Alignas(128) volatile char locals[8];
    locals[0] = 1;
    return leaf(n) + locals[0];
}

KEEP static long sums(int count, ...)
{
    va_list list;
    long sum = 0;
    va_start(list, count);
    while (count--)
        sum += va_arg(list, long);
    va_end(list);
    return leaf(sum) + 1;
}

KEEP long passes_on_stack(long n)
{
    return sums(2 + (int)(n & 1), n, n, n, n, n, n, n, n, n, n) + 1;
}

KEEP long ends_in_tail_call(long n)
{
    return leaf_with_locals(leaf(n));
}

static long (*volatile pointer)(long) = leaf;

KEEP long ends_in_indirect_call(long n)
{
    return pointer(leaf(n) + n);
}

KEEP long switches(long n)
{
    long first = leaf(n);
    switch (n % 7) {
    case 0:
        return leaf(first) + 3;
    case 1:
        return first * sink;
    case 2:
        return pointer(first);
    case 3:
        return leaf(n) * first;
    case 4:
        return labs(first);
    case 5:
        return leaf(2) - n;
    default:
        return 0;
    }
}

KEEP long takes_each_case(long n)
{
    for (long i = n; i < 7; i += 2)
        switches(i);
    return sink;
}

KEEP long calls_library(long n)
{
    return labs(n) + 1;
}

KEEP long reads_clock(long n)
{
    struct timespec now;
    return clock_gettime(n & 1 ? CLOCK_MONOTONIC : CLOCK_REALTIME_COARSE, &now) + 1;
}

FAR KEEP long far_away(long n)
{
    return leaf(n) + 1;
}

KEEP long calls_far(long n)
{
    return far_away(n) + 1;
}

KEEP long run_round(long round)
{
    static long (*const volatile functions[])(long) = {
        leaf_with_locals,  saves_registers,       leaves_early,    large_frame,
        huge_frame,        growing_frame,         aligned_frame,   passes_on_stack,
        ends_in_tail_call, ends_in_indirect_call, takes_each_case, calls_library,
        calls_far,         reads_clock,
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        functions[i](round);
    return sink;
}

// In the first round, the loader binds a stub. The last call is the vDSO's, which tries again for
// as long as the steps take it past a tick.
int main(void)
{
    reads_clock(0);
    for (long round = 0; round < 2; round++) {
        kill(getpid(), SIGVTALRM);
        run_round(round);
    }
    getpid(); // a system call ends the steps
    return 0;
}

// Pairs of identical functions, of which only the one called *_hot runs, and a function with
// aliases. Each pair is of a kind that toolchains fold in another way.
#include <stdlib.h>

#ifndef NOINLINE
#define NOINLINE __attribute__((noinline))
#endif
#define TURNS 20000000

static volatile long sink;

// Long enough for a jump to it to be worth a compiler's while.
#define WORK(turns, step)                       \
    for (long i = 0; i < (turns); i++) {        \
        sink += i * (step);                     \
        if (sink == -1)                         \
            sink = rand() + labs(random() * i); \
        if (sink == -2)                         \
            sink = rand() * (random() + i);     \
    }

static inline __attribute__((always_inline)) void inlined_idle(long turns)
{
    WORK(turns, 3)
}

static inline __attribute__((always_inline)) void inlined_hot(long turns){WORK(turns, 3)}

NOINLINE void global_idle(long turns)
{
    inlined_idle(turns);
}

NOINLINE void global_hot(long turns)
{
    inlined_hot(turns);
}

NOINLINE static long static_idle(long turns)
{
    WORK(turns, 5)
    return sink;
}

NOINLINE static long static_hot(long turns)
{
    WORK(turns, 5)
    return sink;
}

// gcc clones these to drop the result, which nobody uses.
NOINLINE static int cloned_idle(int turns)
{
    WORK(turns, 7)
    return (int)sink;
}

NOINLINE static int cloned_hot(int turns)
{
    WORK(turns, 7)
    return (int)sink;
}

NOINLINE void alone(long turns)
{
    WORK(turns, 9)
}

void __internal_alone(long turns) __attribute__((alias("alone")));
void weak_alias(long turns) __attribute__((weak, alias("alone")));
#ifdef STRONG_ALIAS
void strong_alias(long turns) __attribute__((alias("alone")));
#endif

NOINLINE void wrapped(long turns){WORK(turns, 11)}

NOINLINE void wrapper(long turns)
{
    wrapped(turns);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 9) {
        global_idle(argc);
        sink = static_idle(argc);
        cloned_idle(argc);
    }
    global_hot(TURNS + argc);
    sink = static_hot(TURNS + argc);
    cloned_hot(TURNS + argc);
    alone(TURNS + argc);
    wrapper(TURNS + argc);
    return 0;
}

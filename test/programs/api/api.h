// What the API's test programs share.
#ifndef API_H
#define API_H

#include "burn.h"
#include "host.h"
#include "sampler.h"

// A function that keeps its name and its frame.
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls, used))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls"), used))
#endif

// Several ticks, however slowly the kernel ticks.
#define SLICE (50 * MS)
#define ROUNDS 2000000L

// The thread's CPU time as the scheduler's ticks have charged it.
static inline __attribute__((always_inline)) long thread_charged_usec(void)
{
    const clockid_t profiling_clock = -4;
    struct timespec now;
    clock_gettime(profiling_clock, &now);
    return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

// On a shared CPU, a thread that keeps reading its clock can lose the CPU just before every tick.
// So this also goes on until it has met some.
#define FOR_CPU_TIME(usec)                                                                     \
    for (long end_ = thread_cpu_usec() + (usec), ticked_ = thread_charged_usec() + (usec) / 2; \
         thread_cpu_usec() < end_ || thread_charged_usec() < ticked_;)

#define COUNT_DOWN(rounds)                   \
    for (long left = (rounds); left; left--) \
    __asm__ volatile("" : "+r"(left))

#define ASSEMBLY(name, code)                                                                      \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" code \
            "\n.size " #name ", . - " #name "\n.popsection")
#define OPAQUE(name, code) ASSEMBLY(name, OPAQUE_CODE(code))

typedef void work_fn(long rounds);

FRAME static void spin(long rounds)
{
    COUNT_DOWN(rounds);
}

static inline work_fn *generate(const void *code, size_t size)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(page != MAP_FAILED);
    place_code(page, code, size);
    MUST(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    return (work_fn *)page;
}

// Generated code that counts down in a frame of its own.
MACHINE_CODE(framed_code, FRAMED_CODE(COUNT_DOWN_CODE));

static inline work_fn *generate_code(void)
{
    return generate(framed_code, (size_t)(framed_code_end - framed_code));
}

#endif

// Usage: api_calls CALL
//
// Prints the nanoseconds that one call takes under a stack of 64 frames in all.
// The stack cycles through functions with frames of different sizes.
#include "bench.h"
#include "sampler.h"

#include <dlfcn.h>
#include <execinfo.h>

#define BATCH_NS 2e6

enum {
    BATCHES = 25,
    ROOM = 256,
};

static int (*libunwind_backtrace)(void **, int);
static void *volatile never_set;
static long (*measured)(long);
static int depth = 64;

// `seen` is the number of frames, where the call gives one.
#define LOOP(name, call)                                      \
    __attribute__((noinline)) static long name(long count)    \
    {                                                         \
        __attribute__((unused)) struct sampler_sample sample; \
        long seen = depth;                                    \
        for (long i = 0; i < count; i++) {                    \
            call;                                             \
            __asm__ volatile("" ::: "memory");                \
        }                                                     \
        return seen;                                          \
    }

LOOP(branch, if (__builtin_expect(never_set != NULL, 0)) puts("x"))
LOOP(mark, sampler_mark("x"))
LOOP(set_tag, sampler_set_tag(i & 1 ? "checkout" : "search"))
LOOP(external_scope, sampler_external_enter(&depth); sampler_external_leave())
LOOP(async_capture, sampler_async_release(sampler_async_capture(NULL)))
LOOP(get_sample, sampler_get_sample(&sample); seen = sample.frames_count)
LOOP(glibc, seen = backtrace(sample.stack, SAMPLER_MAX_FRAMES))
LOOP(libunwind, seen = libunwind_backtrace(sample.stack, SAMPLER_MAX_FRAMES))

// The best batch is the one that nothing disturbed.
__attribute__((noinline)) static double measure(void)
{
    long count = 1, seen = measured(count);
    double best = 1e18;
    CHECK(seen == depth, "the stack has %ld frames", seen);
    for (int batches = 0; batches < BATCHES;) {
        double began = now_ns();
        measured(count);
        double elapsed = now_ns() - began;
        if (elapsed < BATCH_NS) {
            count *= 2;
        } else {
            best = elapsed / count < best ? elapsed / count : best;
            batches++;
        }
    }
    return best;
}

static double level_a(int left);

#define LEVEL(name, next, size)                                     \
    __attribute__((noinline)) static double name(int left)          \
    {                                                               \
        volatile char locals[size];                                 \
        locals[0] = 0;                                              \
        return (left > 1 ? next(left - 1) : measure()) + locals[0]; \
    }

LEVEL(level_d, level_a, 200)
LEVEL(level_c, level_d, 24)
LEVEL(level_b, level_c, 72)
LEVEL(level_a, level_b, 8)

int main(int argc, char **argv)
{
#define ROW(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        long (*loop)(long);
    } loops[] = {ROW(branch),        ROW(mark),       ROW(set_tag), ROW(external_scope),
                 ROW(async_capture), ROW(get_sample), ROW(glibc),   ROW(libunwind)};
    void *frames[ROOM];
    for (int i = 0; i < COUNT(loops); i++)
        if (strcmp(loops[i].name, argv[1]) == 0)
            measured = loops[i].loop;
    MUST(measured);
    // Privately: linked, it would replace backtrace() as well.
    if (measured == libunwind)
        MUST(libunwind_backtrace = dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace"));
    printf("%.3f\n", level_a(depth - backtrace(frames, ROOM) - 2));
    return 0;
}

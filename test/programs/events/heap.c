// Allocates known amounts in known functions.
#include "sampler.h"
#include "scenario.h"

#include <malloc.h>

static void *volatile sink;
static void *volatile blocks[1000];
static volatile size_t too_much = SIZE_MAX / 2;

#define ALLOCATE_IN(name, expression) \
    KEEP static void name(void)       \
    {                                 \
        MUST(sink = (expression));    \
    }

static void *aligned(size_t size)
{
    void *address;
    return posix_memalign(&address, 64, size) ? NULL : address;
}

ALLOCATE_IN(by_malloc, malloc(101))
ALLOCATE_IN(by_calloc, calloc(2, 51))
ALLOCATE_IN(by_realloc, realloc(sink = NULL, 103))
ALLOCATE_IN(by_reallocarray, reallocarray(NULL, 4, 26))
ALLOCATE_IN(by_posix_memalign, aligned(105))
ALLOCATE_IN(by_memalign, memalign(64, 106))
ALLOCATE_IN(by_valloc, valloc(107))
ALLOCATE_IN(by_aligned_alloc, aligned_alloc(64, 128))
ALLOCATE_IN(by_strdup, strdup("12345678"))

// Each of those three times, of which one is not freed.
static void family(void)
{
    void (*const ways[])(void) = {by_malloc,       by_calloc,         by_realloc,
                                  by_reallocarray, by_posix_memalign, by_memalign,
                                  by_valloc,       by_aligned_alloc,  by_strdup};
    for (int i = 0; i < 3 * COUNT(ways); i++) {
        ways[i / 3]();
        if (i % 3)
            free(sink);
    }
}

ALLOCATE_IN(first_size, malloc(1000))
ALLOCATE_IN(moved, realloc(sink, 1000000))
ALLOCATE_IN(shrunk, realloc(sink, 500))
ALLOCATE_IN(kept_by_failure, malloc(2000))
ALLOCATE_IN(freed_after_failure, malloc(3000))
ALLOCATE_IN(freed_by_realloc, malloc(4000))

KEEP static void failing(void)
{
    MUST(!realloc(sink, too_much));
    MUST(!(blocks[0] = malloc(too_much)) && !(blocks[0] = calloc(too_much, 4)));
}

static void reallocation(void)
{
    first_size();
    moved();
    shrunk();
    kept_by_failure();
    failing();
    freed_after_failure();
    failing();
    free(sink);
    freed_by_realloc();
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): glibc frees, which is under test.
    sink = realloc(sink, 0);
}

KEEP static void *produce(void *unused)
{
    for (int i = 0; i < COUNT(blocks); i++)
        blocks[i] = malloc(100);
    return unused;
}

KEEP static void *consume(void *count)
{
    for (long i = 0; i < (long)count; i++)
        free(blocks[i]);
    return NULL;
}

// The frees reach the dump first in one round, and the allocations in the other.
static void threads(void)
{
    produce(NULL);
    join_thread(start_thread(consume, (void *)900));
    join_thread(start_thread(produce, NULL));
    consume((void *)900);
}

ALLOCATE_IN(kept_by_parent, malloc(1000))
ALLOCATE_IN(freed_by_parent, malloc(2000))
ALLOCATE_IN(kept_by_child, malloc(3000))
ALLOCATE_IN(freed_by_child, malloc(4000))

// Prints the child's pid.
static void forks(void)
{
    kept_by_parent();
    void *inherited = sink;
    freed_by_parent();
    pid_t child = must_fork();
    if (!child) {
        free(inherited);
        kept_by_child();
        freed_by_child();
        free(sink);
        exit(0);
    }
    free(sink);
    expect_exit(child, 0);
    printf("%d\n", child);
}

// Prints how many microseconds after its start all the blocks were live.
static void phases(void)
{
    long start = now_us();
    produce(NULL);
    usleep(300 * MS);
    long middle = now_us();
    usleep(300 * MS);
    consume((void *)1000);
    printf("%ld\n", middle - start);
}

static void paused(void)
{
    produce(NULL);
    sampler_pause();
    consume((void *)900);
    kept_by_parent();
    sampler_resume();
}

static void churn(void)
{
    for (int i = 0; i < 100; i++) {
        produce(NULL);
        consume((void *)1000);
    }
}

int main(int argc, char **argv)
{
    SCENARIO(family);
    SCENARIO(reallocation);
    SCENARIO(threads);
    SCENARIO(forks);
    SCENARIO(phases);
    SCENARIO(paused);
    SCENARIO(churn);
    return 2;
}

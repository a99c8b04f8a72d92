// Takes known amounts of memory in known functions, from malloc and from the kernel.
#include "sampler.h"
#include "scenario.h"

#include <sys/syscall.h>

#define MIB (1L << 20)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static char *volatile blocks[64], *volatile sink;

static void touch(char *memory, long size)
{
    MUST(memory && memory != MAP_FAILED);
    for (long i = 0; i < size; i += 4096)
        ((volatile char *)memory)[i] = 1;
}

#define ALLOCATE_IN(name)                        \
    KEEP static void name(int first, int end)    \
    {                                            \
        for (int i = first; i < end; i++)        \
            touch(blocks[i] = malloc(MIB), MIB); \
    }

ALLOCATE_IN(early)
ALLOCATE_IN(at_peak)
ALLOCATE_IN(late)

static void release(int first, int end)
{
    for (int i = first; i < end; i++)
        free(blocks[i]);
}

KEEP static void churn(void)
{
    for (int i = 0; i < 500; i++)
        free(sink = malloc(MIB));
}

// 4 MiB throughout, 40 more for a moment, and 10 later on. Marks the pause between the two.
static void peak(void)
{
    early(0, 4);
    churn();
    at_peak(4, 44);
    release(4, 44);
    sampler_mark("between");
    usleep(1000);
    late(4, 14);
    release(4, 14);
    churn();
}

// The largest process is alone, and then two smaller ones are larger together.
static void processes(void)
{
    int ready[2], go[2];
    char byte = 0;
    pid_t first = must_fork();
    if (!first)
        early(0, 30), exit(0);
    expect_exit(first, 0);
    MUST(pipe(ready) == 0 && pipe(go) == 0);
    pid_t second = must_fork();
    if (!second) {
        late(0, 20);
        MUST(write(ready[1], &byte, 1) == 1 && read(go[0], &byte, 1) == 1);
        exit(0);
    }
    MUST(read(ready[0], &byte, 1) == 1);
    at_peak(0, 20);
    sampler_mark("both");
    MUST(write(go[1], &byte, 1) == 1);
    expect_exit(second, 0);
    printf("%d\n", first);
}

static void after_exec(void)
{
    late(0, 3);
}

static void execs(void)
{
    early(0, 20);
    touch(mmap(NULL, MIB, WRITABLE, ANONYMOUS, -1, 0), MIB);
    sampler_mark("before");
    execl(self_path(), "memory", "after_exec", NULL);
}

static void leak(void)
{
    for (int i = 0; i < 48; i++) {
        late(i, i + 1);
        burn(6 * MS);
    }
}

static void untouched(void)
{
    sink = malloc(200 * MIB);
}

static void static_array(void)
{
    static char array[100 * MIB];
    touch(array, sizeof array);
}

static void little(void)
{
}

KEEP static char *checked_malloc(long size)
{
    char *memory = malloc(size);
    MUST(memory);
    return memory;
}

KEEP static char *pool_get(long size)
{
    return sink = checked_malloc(size);
}

KEEP static void wrapped(void)
{
    blocks[0] = pool_get(1000);
    blocks[1] = strdup("1234");
}

KEEP static char *reserves(long size)
{
    return sink = mmap(NULL, size, PROT_NONE, ANONYMOUS, -1, 0);
}

#define MAP_IN(name, expression)                \
    KEEP static char *name(char *at, long size) \
    {                                           \
        sink = (char *)(expression);            \
        MUST(sink != MAP_FAILED);               \
        (void)at;                               \
        return sink;                            \
    }

MAP_IN(plain, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(punched, mmap64(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(given_back, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(sealed, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(covered, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(covering, mmap(at, size, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0))
MAP_IN(moved, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(grows, mremap(at, MIB, size, MREMAP_MAYMOVE))
MAP_IN(shrunk, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(commits, (long)mprotect(at, size, WRITABLE))
MAP_IN(shared, mmap(NULL, size, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
MAP_IN(from_file, mmap(at, size, WRITABLE, MAP_PRIVATE | MAP_FIXED, open(self_path(), O_RDONLY), 0))
MAP_IN(raw, syscall(SYS_mmap, NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(by_break, sbrk(size))
MAP_IN(for_pool, mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0))
MAP_IN(from_malloc, malloc(size))

// Prints "function MiB" for what each holds in the end.
static void mappings(void)
{
    plain(NULL, 3 * MIB - 100);
    MUST(munmap(punched(NULL, 8 * MIB) + MIB, 3 * MIB) == 0);
    MUST(munmap(given_back(NULL, 2 * MIB), 2 * MIB) == 0);
    MUST(mprotect(sealed(NULL, 6 * MIB), 2 * MIB, PROT_READ) == 0);
    char *under = covered(NULL, 9 * MIB);
    covering(under, 2 * MIB);
    from_file(under + 8 * MIB, MIB);
    grows(moved(NULL, MIB), 8 * MIB);
    MUST(mremap(shrunk(NULL, 7 * MIB), 7 * MIB, 2 * MIB, 0) != MAP_FAILED);
    char *reserved = reserves(64 * MIB);
    commits(reserved + MIB, 10 * MIB);
    MUST(mmap(reserved + MIB, MIB, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    commits(shared(NULL, 5 * MIB), 5 * MIB);
    MUST(syscall(SYS_munmap, raw(NULL, 12 * MIB), MIB) == 0);
    MUST(munmap(plain(NULL, MIB) + 1, MIB) == -1 && errno == EINVAL);
    by_break(NULL, 14 * MIB);
    MUST(brk((char *)sbrk(0) - MIB) == 0);
    sampler_record_allocation(for_pool(NULL, 4 * MIB), 4 * MIB, 0);
    from_malloc(NULL, 40 * MIB);
    puts("plain 4\npunched 5\nsealed 4\ncovered 6\ncovering 2\nmoved 1\ngrows 7\nshrunk 2\n"
         "commits 9\nraw 11\nby_break 13");
}

// One thread gets the addresses that another has just given back.
static void *map_and_unmap(void *unused)
{
    for (int i = 0; i < 5000; i++) {
        char *memory = mmap(NULL, 8192, WRITABLE, ANONYMOUS, -1, 0);
        MUST(munmap(mremap(memory, 8192, 65536, MREMAP_MAYMOVE), i % 100 ? 65536 : 61440) == 0);
    }
    return unused;
}

static void racing_mappings(void)
{
    run_threads(4, map_and_unmap);
}

int main(int argc, char **argv)
{
    SCENARIO(peak);
    SCENARIO(processes);
    SCENARIO(execs);
    SCENARIO(after_exec);
    SCENARIO(leak);
    SCENARIO(untouched);
    SCENARIO(static_array);
    SCENARIO(little);
    SCENARIO(wrapped);
    SCENARIO(mappings);
    SCENARIO(racing_mappings);
    return 2;
}

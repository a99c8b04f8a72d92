// A little of everything that a page can select by: threads, processes, an exec, tags, classes,
// locks of one name, blocks and mappings that come and go, and calls into a library.
#include <sampler.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum {
    ROUNDS = 60,
    STALLS = 3,
    SHELVES = 8,
    MIB = 1 << 20,
};

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned sink;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static KEEP void sort_prices(unsigned count)
{
    char(*prices)[16] = malloc(count * sizeof *prices);
    for (unsigned i = 0; i < count; i++)
        snprintf(prices[i], sizeof *prices, "%u", i * 2654435761U);
    qsort(prices, count, sizeof *prices, compare);
    free(prices);
}

static KEEP void haggle(unsigned depth)
{
    for (unsigned i = 0; i < 100000; i++)
        sink += i;
    if (depth)
        haggle(depth - 1);
    else
        sort_prices(2000);
    sink++;
}

static KEEP void pay(pthread_mutex_t *lock, unsigned round)
{
    pthread_mutex_lock(lock);
    haggle(round % 3);
    usleep(round % 7 * 300);
    pthread_mutex_unlock(lock);
}

static KEEP void restock(unsigned round)
{
    size_t size = (2 + round % 5) * MIB;
    char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(area, MIB);
    usleep(2000);
    if (round % 4 == 0)
        area = (char *)mremap(area + MIB, size - MIB, 2 * size - MIB, MREMAP_MAYMOVE) - MIB,
        size *= 2;
    if (round % 10)
        munmap(area + MIB, size - MIB);
}

static void *trade(void *number)
{
    static const char *const tags[] = {"buy", "sell's [all]*", NULL, "caf\xe9\t\\n"};
    void *shelves[SHELVES] = {0};
    for (unsigned round = (unsigned)(uintptr_t)number; round < ROUNDS; round++) {
        sampler_set_tag(tags[round % 4]);
        free(shelves[round % SHELVES]);
        shelves[round % SHELVES] = malloc((size_t)(1 + round % 11) * 30000);
        pay(round % 3 ? &till : &ledger, round);
        sort_prices(4000);
        if (round % 2)
            restock(round);
    }
    return shelves[0];
}

static void open_stalls(void)
{
    pthread_t threads[STALLS];
    for (uintptr_t i = 0; i < STALLS; i++)
        pthread_create(&threads[i], NULL, trade, (void *)(i * 7));
    for (size_t i = 0; i < STALLS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        open_stalls();
        return 0;
    }
    if (fork() == 0) {
        trade((void *)(ROUNDS - 15));
        execl(argv[0], "visitor", "visit", NULL);
        return 1;
    }
    open_stalls();
    wait(NULL);
    sampler_mark("closing");
    trade((void *)(ROUNDS - 20));
    return 0;
}

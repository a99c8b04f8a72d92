// Runs 5,000 threads that each live for about 0.1 ms, four at a time.
// All must start and finish without the process accumulating mappings.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

enum {
    THREADS = 5000,
    BATCH = 4,
    MAX_MAPPINGS = 1000
};
static atomic_int finished;

static void *work(void *arg)
{
    burn(MS / 10);
    finished++;
    return NULL;
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    MUST(maps != NULL);
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

int main(void)
{
    for (int i = 0; i < THREADS / BATCH; i++)
        run_threads(BATCH, work);
    CHECK(finished == THREADS, "%d threads finished", finished);
    const int mappings = count_mappings();
    CHECK(mappings < MAX_MAPPINGS, "%d mappings left behind", mappings);
    printf("%d threads finished\n", THREADS);
}

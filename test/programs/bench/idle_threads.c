// Usage: idle_threads COUNT WORK_MS IDLE_MS. Starts threads that compute and then wait. Prints the
// resident KiB that each added, then the percentage of a core that the process used while idle.
#include "bench.h"
#include "burn.h"
#include "kernel.h"

static pthread_barrier_t ready;

static void *work_then_wait(void *milliseconds)
{
    if (milliseconds)
        burn((long)milliseconds * MS);
    pthread_barrier_wait(&ready);
    pause();
    return NULL;
}

int main(int argc, char **argv)
{
    MUST(argc == 4);
    const int count = atoi(argv[1]);
    MUST(pthread_barrier_init(&ready, NULL, count + 1) == 0);
    burn(50 * MS);
    const double before_kb = (double)status_field("VmRSS:", 10);
    for (int i = 0; i < count; i++)
        start_thread(work_then_wait, (void *)atol(argv[2]));
    pthread_barrier_wait(&ready);
    const double after_kb = (double)status_field("VmRSS:", 10);

    usleep(atoi(argv[3]) * 250);
    const double start = now_ns(), start_cpu = (double)clock();
    usleep(atoi(argv[3]) * 1000);
    const double cpu_ns = ((double)clock() - start_cpu) * 1e9 / CLOCKS_PER_SEC;
    printf("%f %f\n", (after_kb - before_kb) / count, 100 * cpu_ns / (now_ns() - start));
    return 0;
}

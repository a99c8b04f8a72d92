// Usage: tight_loops malloc|hoard|lock [COUNT]. Prints the nanoseconds of one malloc and free, or
// of one uncontended lock and unlock, in a process that has threads. "hoard" frees only at the end.
#include "bench.h"

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    MUST(argc > 1);
    const int count = argc > 2 ? atoi(argv[2]) : 10000000;
    start_thread(idle, NULL);
    const double start = now_ns();
    if (strcmp(argv[1], "malloc") == 0) {
        for (int i = 0; i < count; i++) {
            void *volatile block = malloc(16 + i % 8 * 16);
            free(block);
        }
    } else if (strcmp(argv[1], "hoard") == 0) {
        void **blocks = calloc(count, sizeof *blocks);
        for (int i = 0; i < count; i++)
            blocks[i] = malloc(16 + i % 8 * 16);
        for (int i = 0; i < count; i++)
            free(blocks[i]);
        free(blocks);
    } else {
        for (int i = 0; i < count; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
    printf("%f\n", (now_ns() - start) / count);
    return 0;
}

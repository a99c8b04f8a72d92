// Locks all its future memory, as real-time programs do, within the usual 8 MiB allowance. Its
// threads, on small stacks, must start.
#include "burn.h"
#include "host.h"

enum {
    THREADS = 8,
    STACK_SIZE = THREAD_STACK(64 * 1024)
};

static void *work(void *unused)
{
    burn(32 * MS);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    struct rlimit allowance;
    MUST(getrlimit(RLIMIT_MEMLOCK, &allowance) == 0);
    if (allowance.rlim_cur >= 8 << 20)
        MUST(mlockall(MCL_FUTURE) == 0);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread_on(map_stack(STACK_SIZE), STACK_SIZE, work);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    puts("every thread ran");
}

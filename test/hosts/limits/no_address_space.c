// Lowers RLIMIT_AS to what it has, then starts threads on stacks that it mapped before, and forks.
// All must run, although nothing more can be mapped.
#include "burn.h"
#include "host.h"
#include "kernel.h"

enum {
    THREADS = 8,
    STACK_SIZE = THREAD_STACK(64 * 1024)
};

static void *work(void *unused)
{
    burn(10 * MS);
    return NULL;
}

int main(void)
{
    char *stacks = map_stack(THREADS * STACK_SIZE);
    pthread_t threads[THREADS];
    // Makes the heap, in which libc keeps a little for each thread.
    puts("lowering the limit");
    MUST(fflush(stdout) == 0);
    set_limit(RLIMIT_AS, status_field("VmSize:", 10) * 1024);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread_on(stacks + i * STACK_SIZE, STACK_SIZE, work);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    run_in_child(work);
    burn(250 * MS);
}

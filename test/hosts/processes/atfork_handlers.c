// Its atfork handlers, registered before any library's, compute, allocate, and stop and restart
// a worker thread. Every fork must complete.
#include "burn.h"
#include "host.h"

static pthread_t worker;

static void *work(void *unused)
{
    void *volatile block = malloc(1 << 20);
    burn(5 * MS);
    free(block);
    return NULL;
}

static void stop_worker(void)
{
    join_thread(worker);
    work(NULL);
}

static void start_worker(void)
{
    worker = start_thread(work, NULL);
}

static void register_handlers(void)
{
    MUST(pthread_atfork(stop_worker, start_worker, start_worker) == 0);
}

__attribute__((used,
               section(".preinit_array"))) static void (*const early)(void) = register_handlers;

int main(void)
{
    start_worker();
    for (int round = 0; round < 15; round++) {
        pid_t child = must_fork();
        if (child == 0) {
            stop_worker();
            exit(0);
        }
        expect_exit(child, 0);
    }
    stop_worker();
    puts("every fork completed");
}

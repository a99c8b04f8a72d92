// Wrote the dumps beside it. It produces every event, record type and kind of frame.
#include <pthread.h>
#include <sampler.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile sink;

static inline void spin(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * 1000; clock() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

static KEEP void callback(void)
{
    spin(20);
}

static KEEP void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        spin(12);
    sink = NULL;
}

static void *worker(void *queued)
{
    sampler_async_enter(*(sampler_async_t *)queued);
    pthread_mutex_lock(&ledger_lock);
    spin(20);
    pthread_mutex_unlock(&ledger_lock);
    sampler_async_leave();
    return NULL;
}

static KEEP void queue_and_wait(void)
{
    pthread_t thread;
    sampler_async_t stack = sampler_async_capture(SAMPLER_FUNCTION(worker));
    pthread_mutex_lock(&ledger_lock);
    pthread_create(&thread, NULL, worker, &stack);
    usleep(60000);
    pthread_mutex_unlock(&ledger_lock);
    pthread_join(thread, NULL);
    sampler_async_release(stack);
}

static KEEP void allocate(void)
{
    static char cell[48];
    free(sink = malloc(100));
    sink = malloc(5000);
    sampler_record_allocation(cell, sizeof cell, sampler_register_class("Cell"));
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        descend(40);
        sampler_flush();
        return raise(SIGKILL);
    }
    sampler_set_tag("request");
    sampler_set_vm_tag("interpreter");
    sampler_mark("begin");
    sampler_external_enter(SAMPLER_FUNCTION(callback));
    callback();
    sampler_external_leave();
    allocate();
    queue_and_wait();
    if (fork() == 0)
        execl(argv[0], argv[0], "child", (char *)NULL);
    return wait(NULL) < 0;
}

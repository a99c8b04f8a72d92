// Shows async stacks, and a tag that follows the work from thread to thread.
#include "pool.h"

#include "failure.h"

#include <pthread.h>
#include <sampler.h>
#include <stdbool.h>

enum {
    THREAD_COUNT = 2
};

struct task {
    void (*work)(const void *);
    const void *argument;
    sampler_async_t origin;
    const char *tag;
    struct task *next;
};

static pthread_t threads[THREAD_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct task *first, **last = &first;
// Tasks that are queued or running, and one more until pool_finish().
static size_t unfinished = 1;

void pool_submit(void (*work)(const void *), const void *argument)
{
    struct task *task = allocate(sizeof *task);
    task->work = work;
    task->argument = argument;
    task->origin = sampler_async_capture(SAMPLER_FUNCTION(work));
    task->tag = sampler_set_tag(NULL);
    sampler_set_tag(task->tag);

    pthread_mutex_lock(&lock);
    *last = task;
    last = &task->next;
    unfinished++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

// NULL once all work is done.
static struct task *take_task(void)
{
    pthread_mutex_lock(&lock);
    while (!first && unfinished)
        pthread_cond_wait(&changed, &lock);
    struct task *task = first;
    first = task ? task->next : NULL;
    if (!first)
        last = &first;
    pthread_mutex_unlock(&lock);
    return task;
}

static void count_finished(void)
{
    pthread_mutex_lock(&lock);
    if (--unfinished == 0)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void *serve(void *unused)
{
    for (struct task *task; (task = take_task()); count_finished()) {
        sampler_async_enter(task->origin);
        sampler_set_tag(task->tag);
        task->work(task->argument);
        sampler_set_tag(NULL);
        sampler_async_leave();
        // A task that is cancelled instead must release its origin too.
        sampler_async_release(task->origin);
        free(task);
    }
    return unused;
}

void pool_start(void)
{
    for (int i = 0; i < THREAD_COUNT; i++)
        if (pthread_create(&threads[i], NULL, serve, NULL) != 0)
            fail("cannot start a thread");
}

void pool_finish(void)
{
    count_finished();
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
}

// Queues work on a pool. Each task sets a tag while it works.
#include "api.h"

#include <execinfo.h>
#include <semaphore.h>

struct task {
    void (*run)(void);
    sampler_async_t origin;
};

static int queue[2];
static sem_t finished;
static void *queuing_stack[64];
static int queuing_depth;

FRAME static void submit(void (*run)(void))
{
    struct task task = {run, sampler_async_capture(SAMPLER_FUNCTION(run))};
    MUST(task.origin && write(queue[1], &task, sizeof task) == sizeof task);
}

FRAME static void run_task(struct task task)
{
    sampler_async_enter(task.origin);
    sampler_async_release(task.origin);
    task.run();
    sampler_async_leave();
}

FRAME static void *worker(void *unused)
{
    struct task task;
    while (read(queue[0], &task, sizeof task) == sizeof task) {
        run_task(task);
        MUST(sampler_async_extract(queuing_stack, 1, NULL) == 0);
    }
    return unused;
}

#define WORK(tag)              \
    FOR_CPU_TIME(SLICE)        \
    {                          \
        sampler_set_tag(tag);  \
        spin(ROUNDS);          \
        sampler_set_tag(NULL); \
    }
#define LAST_TASK(name)          \
    FRAME static void name(void) \
    {                            \
        WORK(#name)              \
        sem_post(&finished);     \
    }

LAST_TASK(one_hop)
LAST_TASK(third_hop)
LAST_TASK(after_many_hops)
LAST_TASK(from_deep)
LAST_TASK(from_broken)
LAST_TASK(from_callback)
LAST_TASK(run_inside)

FRAME static void second_hop(void)
{
    submit(third_hop);
}

FRAME static void first_hop(void)
{
    submit(second_hop);
}

FRAME static void requeue(void)
{
    static int hops;
    submit(++hops < 20000 ? requeue : after_many_hops);
}

FRAME static void descend(int depth)
{
    depth ? descend(depth - 1) : submit(from_deep);
}

// No unwind information and no frame pointer.
void opaque_submit(void (*run)(void));
OPAQUE(opaque_submit, CALL_CODE(submit));

FRAME static void call_out(void)
{
    sampler_external_enter(SAMPLER_FUNCTION(opaque_submit));
    opaque_submit(from_callback);
    sampler_external_leave();
}

static struct task waiting;

FRAME static void put_aside(void)
{
    waiting = (struct task){run_inside, sampler_async_capture(NULL)};
}

// As a task does that helps out while it waits for another.
FRAME static void helps_out(void)
{
    run_task(waiting);
    WORK("helps_out")
    sem_post(&finished);
}

FRAME static void allocates(void)
{
    static char object[64];
    sampler_record_allocation(object, sizeof object, sampler_register_class("queued"));
    sampler_mark("queued");
    sem_post(&finished);
}

// As an event loop's hook does, many calls away from where the work runs.
FRAME static void enter_from_afar(int depth, sampler_async_t origin)
{
    depth ? enter_from_afar(depth - 1, origin) : sampler_async_enter(origin);
}

FRAME static void hooked(void)
{
    sampler_async_t origin = sampler_async_capture(NULL);
    enter_from_afar(10, origin);
    WORK("hooked")
    sampler_async_leave();
    sampler_async_release(origin);
}

FRAME static void extracts(void)
{
    void *frames[64], *function;
    size_t count = sampler_async_extract(frames, COUNT(frames), &function);
    // submit, extracts_later, run_task, the gap, submit, and then the first stack.
    MUST(function == SAMPLER_FUNCTION(extracts) && count == 5U + queuing_depth && !frames[3]);
    MUST(memcmp(frames + 6, queuing_stack + 1, (queuing_depth - 1) * sizeof *frames) == 0);
    frames[1] = NULL;
    MUST(sampler_async_extract(frames, 1, NULL) == 1 && !frames[1]);
    MUST(sampler_async_extract(frames, 0, &function) == 0 && function);
    sem_post(&finished);
}

FRAME static void extracts_later(void)
{
    submit(extracts);
}

static void finish(void)
{
    MUST(sem_wait(&finished) == 0);
}

int main(void)
{
    MUST(pipe(queue) == 0 && sem_init(&finished, 0, 0) == 0);
    pthread_t workers[] = {start_thread(worker, NULL), start_thread(worker, NULL)};
    void (*const tasks[])(void) = {one_hop,   first_hop, requeue,
                                   helps_out, allocates, extracts_later};
    queuing_depth = backtrace(queuing_stack, COUNT(queuing_stack));
    put_aside();
    for (int i = 0; i < COUNT(tasks); i++)
        submit(tasks[i]);
    descend(200);
    opaque_submit(from_broken);
    call_out();
    hooked();
    for (int i = 0; i < COUNT(tasks) + 4; i++)
        finish();
    close(queue[1]);
    join_thread(workers[0]);
    join_thread(workers[1]);
    return 0;
}

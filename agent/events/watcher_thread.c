#include "events/watcher_thread.h"

#include "arch/bare_thread.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "store/process.h"

#include <sched.h>

#define LONGEST_DISMISSAL_NS (3 * SECOND)

enum {
    STACK_SIZE = 192 * 1024,
    FLAGS = CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES | CLONE_SYSVSEM | CLONE_UNTRACED,
};

static void (*own_work)(void *);
static char *memory;
static atomic_int running_tid, last_tid, dismisser;

static void run(void)
{
    last_tid = (int)sys(gettid);
    shelter_run_blocked(own_work, NULL);
}

long watcher_thread_start(void (*work)(void *))
{
    size_t size = page_size + STACK_SIZE + arch_bare_thread_locals_size();
    if (memory)
        sys(munmap, memory, size);
    if (!(memory = sys_map(size)))
        return -ENOMEM;
    sys(mprotect, memory, page_size, PROT_NONE);
    own_work = work;
    dismisser = 0;
    return arch_bare_thread_start(FLAGS, run, memory, size, &running_tid);
}

void watcher_thread_make_ordinary(int tid)
{
    long policy = sys(sched_getscheduler, tid);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        sys(sched_setscheduler, tid, SCHED_OTHER, &(struct sched_param){0});
}

// The kernel counts it among the threads for a moment after it has cleared the id.
static bool is_counted(void)
{
    return running_tid || (last_tid && sys(tgkill, process.pid, last_tid, 0) == 0);
}

void watcher_thread_dismiss(void)
{
    // Not in a child, whether that has a copy of the memory or shares it.
    if (!running_tid || sys(getpid) != process.pid)
        return;
    dismisser = (int)sys(gettid);
    wall_watch_wake();
    struct timespec moment = timespec_of(100 * MICROSECOND);
    for (uint64_t began = clock_now(); is_counted() && clock_now() - began < LONGEST_DISMISSAL_NS;)
        sys(nanosleep, &moment);
}

int watcher_thread_dismisser(void)
{
    return dismisser;
}

bool watcher_thread_is_running(void)
{
    return running_tid;
}

void watcher_thread_after_fork(void)
{
    running_tid = last_tid = 0;
}

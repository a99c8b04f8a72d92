// Sleeps in its main thread while another computes. The kernel gives a signal for the process to
// the main thread, so the other must not take it, unless the main one is kept waiting for a CPU.
#include "burn.h"
#include "host.h"
#include <sched.h>
#include <stdatomic.h>

static atomic_int handled_by;
static atomic_bool is_ready, is_done;

static void note_thread(int signo)
{
    handled_by = gettid();
}

static long now_usec(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

static void *work(void *unused)
{
    // The main thread blocks all signals while it is in pthread_create().
    while (!is_ready)
        usleep(MS);
    for (int round = 0; round < 30; round++) {
        burn(3 * MS);
        handled_by = 0;
        long sent = now_usec();
        MUST(kill(getpid(), SIGUSR1) == 0);
        while (!handled_by)
            continue;
        if (handled_by == getpid())
            continue;
        CHECK(now_usec() - sent > 1500, "the busy thread took signal %d at once", round);
        break;
    }
    burn(200 * MS);
    is_done = true;
    return NULL;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    // On one CPU and with no right to preempt, the main thread is slow to wake.
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    MUST(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    // A thread that has hardly run is of no interest to a profiler.
    burn(10 * MS);
    set_handler(SIGUSR1, note_thread, 0);
    pthread_t worker = start_thread(work, NULL);
    is_ready = true;
    while (!is_done)
        usleep(50 * MS);
    join_thread(worker);
    puts("the main thread had its signals");
}

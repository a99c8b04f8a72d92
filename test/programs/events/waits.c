// Waits in known ways. Most scenarios print "function microseconds" for each.
#include "kernel.h"
#include "sampler.h"
#include "scenario.h"

#include <alloca.h>
#include <poll.h>
#include <sys/prctl.h>

static volatile int sink;

// poll() leaves the frame pointer in its register, where it cannot be read from outside.
#define WAIT() MUST(poll(NULL, 0, 100) == 0)

KEEP static void litter(int depth)
{
    void (*volatile again)(int) = litter;
    if (depth)
        (depth % 2 ? again : litter)(depth - 1);
    sink++;
}

KEEP static void plain(void)
{
    WAIT();
}

// These two stand on the frames that litter() left.
KEEP static void large_locals(void)
{
    char untouched[3000];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    WAIT();
}

KEEP static void variable_locals(void)
{
    void *untouched = alloca(2000 + (size_t)(sink & 16));
    __asm__ volatile("" : : "r"(untouched) : "memory");
    WAIT();
}

KEEP static void jumped_to(void)
{
    WAIT();
}

KEEP static void jumping(void)
{
    jumped_to();
}

KEEP static void recursive(int depth)
{
    void (*volatile again)(int) = recursive;
    if (depth)
        again(depth - 1);
    else
        WAIT();
    sink++;
}

KEEP static void handler(int signo)
{
    WAIT();
    sink += signo;
}

KEEP static void directly(void)
{
    plain();
    litter(200);
    large_locals();
    litter(200);
    variable_locals();
    jumping();
    recursive(2);
    set_handler(SIGUSR1, handler, 0);
    raise(SIGUSR1);
    sink++;
}

KEEP static void indirectly(void)
{
    void (*volatile ways[])(void) = {plain, large_locals, variable_locals};
    for (int i = 0; i < COUNT(ways); i++) {
        litter(200);
        ways[i]();
    }
    sink++;
}

KEEP static void shapes(void)
{
    void (*volatile both[])(void) = {directly, indirectly};
    for (int i = 0; i < COUNT(both); i++)
        both[i]();
    sink++;
}

KEEP static void nap(long microseconds)
{
    MUST(usleep(microseconds) == 0);
}

KEEP static void spin(long microseconds)
{
    for (long end = now_us() + microseconds; now_us() < end;)
        sink++;
}

static pthread_barrier_t started;

KEEP static void *idle(void *unused)
{
    pthread_barrier_wait(&started);
    pause();
    return unused;
}

static void start_idle_threads(int count)
{
    MUST(pthread_barrier_init(&started, NULL, count + 1) == 0);
    for (int i = 0; i < count; i++)
        start_thread(idle, NULL);
    pthread_barrier_wait(&started);
}

static void crowd(void)
{
    start_idle_threads(1000);
    TIMED(nap, 1500 * MS);
    TIMED(spin, 300 * MS);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void *stuck_on_mutex(void *unused)
{
    prctl(PR_SET_NAME, "victim");
    pthread_mutex_lock(&mutex);
    return unused;
}

KEEP static void hang(void)
{
    pthread_mutex_lock(&mutex);
    MUST(!join_thread(start_thread(stuck_on_mutex, NULL)));
}

static void forks(void)
{
    pid_t child = must_fork();
    if (child)
        expect_exit(child, 0);
    else
        TIMED(nap, 300 * MS);
}

static void paused(void)
{
    sampler_pause();
    usleep(330 * MS);
    sampler_resume();
    TIMED(nap, 60 * MS);
    sampler_pause();
    usleep(300 * MS);
}

static void count_threads(void)
{
    nap(20 * MS);
    printf("%ld\n", (long)status_field("Threads:", 10));
}

static void undumpable(void)
{
    MUST(prctl(PR_SET_DUMPABLE, 0) == 0);
    TIMED(nap, 300 * MS);
}

static void alternate(void)
{
    long asleep = 0, busy = 0;
    for (long end = now_us() + 1500 * MS, a, b; (a = now_us()) < end; busy += now_us() - b) {
        nap(300);
        asleep += (b = now_us()) - a;
        spin(300);
    }
    printf("nap %ld\nspin %ld\n", asleep, busy);
}

int main(int argc, char **argv)
{
    SCENARIO(shapes);
    SCENARIO(crowd);
    SCENARIO(hang);
    SCENARIO(forks);
    SCENARIO(paused);
    SCENARIO(count_threads);
    SCENARIO(undumpable);
    SCENARIO(alternate);
    return 2;
}

// Runs the actors that its arguments describe, all at once, and prints "function microseconds" of
// CPU time for each of their steps. An actor is a word, "HOME:KIND:MS:A:B:C:D:E". It lives in a
// "thread", a fork "child" or an "unprofiled" program, and ends after MS of work in its three
// steps, which are the functions step_N0 to step_N2 for the Nth actor. Times are in microseconds.
//
//   steady    A, B and C in turn, without a pause, each length at random around that
//   bursts    some short requests of A, then a long one of B, all at random times
//   periodic  A, B and C at each multiple of the period D, plus the phase E. Likewise "timerfd",
//             "relative", which sleeps for the difference, and those that spin until then:
//             "polling", "yielding", "pausing", "timeofday", "timespec" and "unwrapped", which goes
//             past any preloaded clock_gettime(), as rdtsc does
//   sleepy    as steady, with sleeps of around D between
//   kernel    A of computing, B of page faults and C in a single system call
//   threads   as steady, but each round is a new thread. Likewise "forks"
#define _GNU_SOURCE
#include "cpu.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

enum {
    MAX_ACTORS = 4,
    STEPS = 3,
    PAGE = 4096,
    ARENA = 1 << 30,
};

enum manner {
    COMPUTE,
    FAULT,
    CALL,
};

struct actor {
    int number;
    unsigned seed;
    char home[16], kind[16];
    long ms, lengths[STEPS], period, phase;
};

static atomic_long (*spent)[STEPS];
static double spins_per_us, faults_per_us, bytes_per_us;
static char *arena;
static int zero;
static __typeof__(clock_gettime) *libc_clock_gettime;

static long now_ns(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

static struct timespec timespec_of(long ns)
{
    return (struct timespec){ns / 1000000000, ns % 1000000000};
}

static inline __attribute__((always_inline)) long work(enum manner manner, double amount)
{
    long start = now_ns(CLOCK_THREAD_CPUTIME_ID), count = (long)amount;
    if (manner == COMPUTE) {
        for (unsigned long x = 3; count--; x *= x)
            __asm__ volatile("" : "+r"(x));
    } else if (manner == FAULT) {
        char *pages = mmap(NULL, (count + 1) * PAGE, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, (count + 1) * PAGE, MADV_NOHUGEPAGE);
        for (long i = 0; i < count; i++)
            pages[i * PAGE] = 1;
        munmap(pages, (count + 1) * PAGE);
    } else if (mmap(arena, count % ARENA + 1, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, zero, 0) == MAP_FAILED) {
        abort();
    }
    return now_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

#define STEP(actor, step)                                           \
    KEEP void step_##actor##step(enum manner manner, double amount) \
    {                                                               \
        spent[actor][step] += work(manner, amount);                 \
    }
#define STEPS_OF(actor) STEP(actor, 0) STEP(actor, 1) STEP(actor, 2)
STEPS_OF(0)
STEPS_OF(1)
STEPS_OF(2)
STEPS_OF(3)

static void (*const steps[MAX_ACTORS][STEPS])(enum manner, double) = {
    {step_00, step_01, step_02},
    {step_10, step_11, step_12},
    {step_20, step_21, step_22},
    {step_30, step_31, step_32},
};

static long around(struct actor *actor, long us)
{
    return us / 2 + rand_r(&actor->seed) % (us + 1);
}

static void compute(struct actor *actor, int step, long us)
{
    steps[actor->number][step](COMPUTE, (double)us * spins_per_us);
}

static void *steady_round(void *argument)
{
    struct actor *actor = argument;
    for (int step = 0; step < STEPS; step++)
        compute(actor, step, around(actor, actor->lengths[step]));
    return NULL;
}

static void bursts_round(struct actor *actor)
{
    for (long i = around(actor, actor->lengths[1] / actor->lengths[0]); i--;) {
        usleep(around(actor, 2 * actor->lengths[0]));
        compute(actor, 0, actor->lengths[0]);
    }
    usleep(rand_r(&actor->seed) % 4000);
    compute(actor, 1, actor->lengths[1]);
}

static long time_of_day_ns(void)
{
    struct timeval t;
    gettimeofday(&t, NULL);
    return t.tv_sec * 1000000000L + t.tv_usec * 1000;
}

static long utc_ns(void)
{
    struct timespec t;
    timespec_get(&t, TIME_UTC);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

static long monotonic_ns(void)
{
    return now_ns(CLOCK_MONOTONIC);
}

static long unwrapped_ns(void)
{
    struct timespec t;
    libc_clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

static void spin_until(const char *kind, long turn)
{
    long (*now)(void) = strcmp(kind, "timeofday") == 0   ? time_of_day_ns
                        : strcmp(kind, "timespec") == 0  ? utc_ns
                        : strcmp(kind, "unwrapped") == 0 ? unwrapped_ns
                                                         : monotonic_ns;
    int yields = strcmp(kind, "yielding") == 0, pauses = strcmp(kind, "pausing") == 0 ? 32 : 0;
    if (now == time_of_day_ns || now == utc_ns)
        turn += utc_ns() - monotonic_ns();
    while (now() < turn) {
        if (yields)
            sched_yield();
        for (int i = 0; i < pauses; i++)
            spin_politely();
    }
}

static void wait_for_turn(const struct actor *actor, int timer)
{
    long period = actor->period * 1000, phase = actor->phase * 1000, now = now_ns(CLOCK_MONOTONIC);
    long turn = ((now - phase) / period + 1) * period + phase, expiries;
    struct itimerspec setting = {.it_value = timespec_of(turn)};
    struct timespec rest = timespec_of(turn - now);
    if (strcmp(actor->kind, "periodic") == 0)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &setting.it_value, NULL);
    else if (strcmp(actor->kind, "relative") == 0)
        nanosleep(&rest, NULL);
    else if (timer < 0)
        spin_until(actor->kind, turn);
    else if (timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL) ||
             read(timer, &expiries, sizeof expiries) < 0)
        abort();
}

static void play_round(struct actor *actor, int timer)
{
    const char *kind = actor->kind;
    pthread_t thread;
    if (strcmp(kind, "steady") == 0) {
        steady_round(actor);
    } else if (strcmp(kind, "bursts") == 0) {
        bursts_round(actor);
    } else if (strcmp(kind, "sleepy") == 0) {
        usleep(around(actor, actor->period));
        steady_round(actor);
    } else if (strcmp(kind, "kernel") == 0) {
        compute(actor, 0, around(actor, actor->lengths[0]));
        steps[actor->number][1](FAULT, (double)around(actor, actor->lengths[1]) * faults_per_us);
        steps[actor->number][2](CALL, (double)around(actor, actor->lengths[2]) * bytes_per_us);
    } else if (strcmp(kind, "threads") == 0) {
        pthread_create(&thread, NULL, steady_round, actor);
        pthread_join(thread, NULL);
    } else if (strcmp(kind, "forks") == 0) {
        actor->seed++;
        pid_t child = fork();
        if (child == 0)
            _exit(steady_round(actor) != NULL);
        waitpid(child, NULL, 0);
    } else {
        wait_for_turn(actor, timer);
        for (int step = 0; step < STEPS; step++)
            compute(actor, step, actor->lengths[step]);
    }
}

static void *play(void *argument)
{
    struct actor *actor = argument;
    atomic_long *own = spent[actor->number];
    int timer = strcmp(actor->kind, "timerfd") == 0 ? timerfd_create(CLOCK_MONOTONIC, 0) : -1;
    while (own[0] + own[1] + own[2] < actor->ms * 1000000)
        play_round(actor, timer);
    return NULL;
}

static void calibrate(void)
{
    libc_clock_gettime = dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    zero = open("/dev/zero", O_RDONLY);
    arena = mmap(NULL, ARENA, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(arena, ARENA, MADV_NOHUGEPAGE);
    spins_per_us = 2e9 / (double)work(COMPUTE, 2e6);
    faults_per_us = 2e5 / (double)work(FAULT, 200);
    bytes_per_us = 1e9 / (double)work(CALL, 1e6);
}

static struct actor parse(int number, const char *word)
{
    struct actor actor = {.number = number, .seed = (unsigned)number + 1};
    long *lengths = actor.lengths;
    if (sscanf(word, "%15[^:]:%15[^:]:%ld:%ld:%ld:%ld:%ld:%ld", actor.home, actor.kind, &actor.ms,
               &lengths[0], &lengths[1], &lengths[2], &actor.period, &actor.phase) < 6)
        abort();
    return actor;
}

static void print_steps(int number)
{
    for (int step = 0; step < STEPS; step++)
        printf("step_%d%d %ld\n", number, step, spent[number][step] / 1000);
}

static pid_t start_process(struct actor *actor, char *word)
{
    char number[16];
    pid_t child = fork();
    if (child)
        return child;
    snprintf(number, sizeof number, "%d", actor->number);
    if (strcmp(actor->home, "unprofiled") == 0)
        execve("/proc/self/exe", (char *[]){"mixture", "alone", number, word, NULL}, NULL);
    _exit(play(actor) != NULL);
}

int main(int argc, char **argv)
{
    struct actor actors[MAX_ACTORS];
    pthread_t threads[MAX_ACTORS];
    pid_t children[MAX_ACTORS] = {0};
    spent = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    calibrate();
    if (argc == 4 && strcmp(argv[1], "alone") == 0) {
        actors[0] = parse(atoi(argv[2]), argv[3]);
        play(&actors[0]);
        print_steps(actors[0].number);
        return 0;
    }
    int count = argc - 1 < MAX_ACTORS ? argc - 1 : MAX_ACTORS;
    for (int i = 0; i < count; i++) {
        actors[i] = parse(i, argv[i + 1]);
        if (strcmp(actors[i].home, "thread") == 0)
            pthread_create(&threads[i], NULL, play, &actors[i]);
        else
            children[i] = start_process(&actors[i], argv[i + 1]);
    }
    for (int i = 0; i < count; i++) {
        if (children[i])
            waitpid(children[i], NULL, 0);
        else
            pthread_join(threads[i], NULL);
        if (strcmp(actors[i].home, "unprofiled") != 0)
            print_steps(i);
    }
    return 0;
}

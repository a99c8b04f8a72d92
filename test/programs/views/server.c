// A server with one slow request among 300 quick ones, a client, and a thread that stays idle.
// Usage: server poll|queue compute|sleep PAUSE_US. It prints the date and length of the slow one.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum {
    REQUESTS = 301,
    SLOW_ONE = 150,
    MS = 1000000,
};

static int ends[2];
static sem_t queue, never;
static int uses_queue, sleeps;
static volatile uint64_t sink;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline __attribute__((always_inline)) void work_for(uint64_t ns)
{
    for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 20000; i++)
            sink++;
}

static KEEP void look_up(void)
{
    work_for(MS / 2);
}

static KEEP void rebuild_index(void)
{
    uint64_t began = now(CLOCK_REALTIME);
    if (sleeps)
        usleep(300000);
    else
        work_for(300ULL * MS);
    printf("%llu %llu\n", (unsigned long long)began,
           (unsigned long long)(now(CLOCK_REALTIME) - began));
}

static KEEP void handle(int number)
{
    char byte;
    if (read(ends[0], &byte, 1) != 1)
        exit(1);
    (number == SLOW_ONE ? rebuild_index : look_up)();
    if (write(ends[0], &byte, 1) != 1)
        exit(1);
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    for (int i = 0; i <= REQUESTS; i++) {
        if (uses_queue)
            sem_wait(&queue);
        else
            poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1);
        handle(i);
    }
    return unused;
}

static void *stay_idle(void *unused)
{
    pthread_setname_np(pthread_self(), "idler");
    sem_wait(&never);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t worker, idler;
    char byte = 0;
    if (argc != 4 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return 2;
    uses_queue = strcmp(argv[1], "queue") == 0;
    sleeps = strcmp(argv[2], "sleep") == 0;
    sem_init(&queue, 0, 0);
    sem_init(&never, 0, 0);
    pthread_create(&worker, NULL, serve, NULL);
    pthread_create(&idler, NULL, stay_idle, NULL);
    for (int i = 0; i <= REQUESTS; i++) {
        int pause_us = i % REQUESTS ? atoi(argv[3]) : 50000;
        if (pause_us)
            usleep((useconds_t)pause_us);
        if (write(ends[1], &byte, 1) != 1 || sem_post(&queue) != 0 || read(ends[1], &byte, 1) != 1)
            return 1;
    }
    return pthread_join(worker, NULL);
}

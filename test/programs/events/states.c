// Spends its time in known states.
#include "scenario.h"

#include <sys/mman.h>

enum {
    PAGE = 4096,
    AREA = 16 << 20,
};

KEEP static void touch(char *area)
{
    for (long i = 0; i < AREA; i += PAGE)
        area[i] = 1;
}

// The CPU marks an interrupted string instruction as it does a fault.
KEEP static void copy(char *area)
{
    for (int i = 0; i < 256; i++) {
        memcpy(area, area + AREA / 2, 64 << 10);
        __asm__ volatile("" : : : "memory");
    }
}

static void faults(void)
{
    while (thread_cpu_usec() < 600 * MS) {
        char *area = mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(area != MAP_FAILED);
        madvise(area, AREA, MADV_NOHUGEPAGE);
        touch(area);
        for (int i = 0; i < 8; i++)
            copy(area);
        munmap(area, AREA);
    }
}

static void *compete(void *unused)
{
    burn(150 * MS);
    return unused;
}

static void rivals(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&threads[i], NULL, compete, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

// Prints how long it was stopped.
static void stop(void)
{
    pid_t parent = getpid();
    if (fork() == 0) {
        usleep(50 * MS);
        kill(parent, SIGSTOP);
        long start = now_us();
        usleep(400 * MS);
        printf("stopped %ld\n", now_us() - start);
        fflush(stdout);
        kill(parent, SIGCONT);
        _exit(0);
    }
    while (waitpid(-1, NULL, WNOHANG) == 0)
        burn(10 * MS);
    burn(20 * MS);
}

// Short requests gather running time that no tick has claimed when the sleep begins.
static void requests(void)
{
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < 60; i++) {
            burn(200);
            usleep(100 + 37 * (unsigned)i % 500);
        }
        usleep(50 * MS);
    }
}

int main(int argc, char **argv)
{
    SCENARIO(faults);
    SCENARIO(rivals);
    SCENARIO(stop);
    SCENARIO(requests);
    return 2;
}

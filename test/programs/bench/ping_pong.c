// Two threads on one CPU pass a byte back and forth. Prints the CPU microseconds of a round trip.
#include "bench.h"
#include <sched.h>

enum {
    ROUND_TRIPS = 100000
};
static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;)
        MUST(write(back[1], &byte, 1) == 1);
    return unused;
}

int main(void)
{
    char byte = 0;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0 && pipe(there) == 0 && pipe(back) == 0);
    start_thread(echo, NULL);
    const double start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < ROUND_TRIPS; i++)
        MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    printf("%f\n", (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / 1e3 / ROUND_TRIPS);
    return 0;
}

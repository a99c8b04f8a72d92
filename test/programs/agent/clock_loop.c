// Spends its time in PLT stubs, tiny libc functions and the vDSO.
#include "burn.h"

__attribute__((noipa)) static void read_clocks(void)
{
    struct timespec now;
    for (int i = 0; i < 10000; i++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        time(NULL);
    }
}

int main(void)
{
    while (thread_cpu_usec() < 400 * MS)
        read_clocks();
    return 0;
}

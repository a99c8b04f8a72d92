// Spends its time in a leaf, in a stub, in a signal's handler and asleep in a function without a
// frame, on any CPU.
#include "burn.h"
#include "host.h"

#include <sys/syscall.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

volatile long counter;

FRAME void hot_loop(long turns)
{
    for (long turn = 0; turn < turns; turn++)
        counter += labs(turn);
}

FRAME static void on_signal(int signo)
{
    (void)signo;
    burn(300 * MS);
}

FRAME static long sleep_in_leaf(const struct timespec *time)
{
    return inline_syscall(SYS_nanosleep, (long)time, 0, 0, 0);
}

FRAME static void rest_once(void)
{
    sleep_in_leaf(&(struct timespec){0, 300000000});
}

FRAME static void rest_twice(void)
{
    sleep_in_leaf(&(struct timespec){0, 100000000});
    sleep_in_leaf(&(struct timespec){0, 100000000});
}

int main(void)
{
    // The longest scalable vectors, where there are any, make for the largest signal frame.
    prctl(PR_SVE_SET_VL, 256);
    for (long end = thread_cpu_usec() + 400 * MS; thread_cpu_usec() < end;)
        hot_loop(1000000);
    set_handler(SIGUSR1, on_signal, SA_ONSTACK);
    raise(SIGUSR1);
    rest_once();
    rest_twice();
    return 0;
}

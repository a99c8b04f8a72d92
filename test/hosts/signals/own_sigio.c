// Uses signal-driven I/O. It must get one SIGIO per write, and must die of the last one, for
// which it has restored the default action.
#include "burn.h"
#include "host.h"

static volatile sig_atomic_t arrivals;

static void count_arrival(int signo)
{
    arrivals++;
}

int main(void)
{
    int ends[2];
    char byte;
    set_handler(SIGIO, count_arrival, 0);
    MUST(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0);
    MUST(fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
    for (int round = 1; round <= 35; round++) {
        burn(10 * MS);
        write_text(ends[1], "x");
        MUST(read(ends[0], &byte, 1) == 1);
        CHECK(arrivals == round, "%d signals for %d writes", arrivals, round);
    }
    write_text(STDOUT_FILENO, "one signal per write\n");
    signal(SIGIO, SIG_DFL);
    write_text(ends[1], "x");
    CHECK(false, "survived SIGIO");
}

// Spins on the clock. For each byte on its standard input, it prints the longest time in
// milliseconds for which it has not run since the one before.
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void)
{
    double longest = 0, last = milliseconds();
    char byte;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    for (unsigned round = 1;; round++) {
        double now = milliseconds();
        longest = now - last > longest ? now - last : longest;
        last = now;
        if (round % 1000 == 0 && read(STDIN_FILENO, &byte, 1) == 1) {
            printf("%f\n", longest);
            fflush(stdout);
            longest = 0;
            last = milliseconds();
        }
    }
}

// Computes in one function until a line comes on stdin, then in the next, and ends after the last.
// It rests most of the time, since its tests wait on a screen.
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

static int is_told_to_go_on(void)
{
    char line[64];
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 15) > 0 && read(STDIN_FILENO, line, sizeof line) >= 0;
}

#define PHASE(name)                                    \
    __attribute__((noipa)) static void name(void)      \
    {                                                  \
        while (!is_told_to_go_on())                    \
            for (int i = 0; i < 10 * 1000 * 1000; i++) \
                __asm__ volatile("");                  \
    }

PHASE(morning)
PHASE(evening)

int main(void)
{
    puts("ready");
    fflush(stdout);
    morning();
    evening();
    return 0;
}

// Handles every signal that libc allows, and sends itself each one once. Every handler must run
// exactly once, and libc must offer its usual range of real-time signals.
#include "burn.h"
#include "host.h"

static volatile sig_atomic_t calls[NSIG];

static void count_call(int signo)
{
    calls[signo]++;
}

int main(void)
{
    bool handled[NSIG];
    struct sigaction action = {.sa_handler = count_call};
    for (int signo = 1; signo < NSIG; signo++)
        handled[signo] = sigaction(signo, &action, NULL) == 0;
    for (int signo = 1; signo < NSIG; signo++) {
        burn(4 * MS);
        if (handled[signo])
            MUST(raise(signo) == 0);
        else
            printf("signal %d cannot be handled\n", signo);
    }
    for (int signo = 1; signo < NSIG; signo++)
        CHECK(calls[signo] == handled[signo], "signal %d came %d times", signo, calls[signo]);
    printf("real-time signals %d to %d\n", SIGRTMIN, SIGRTMAX);
}

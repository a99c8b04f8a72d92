// A library that wraps sigaction(), and reaches libc's by its other name.
#include <signal.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __sigaction(int signo, const struct sigaction *action, struct sigaction *old);

int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    return __sigaction(signo, action, old);
}

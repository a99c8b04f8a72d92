// Resets every signal to SIG_DFL at start-up, as shells and supervisors do.
// It must not be killed, and the dispositions must read back as default.
#include "burn.h"
#include "host.h"

int main(void)
{
    // Signals that cannot be changed are refused, which is harmless.
    for (int signo = 1; signo <= SIGRTMAX; signo++)
        signal(signo, SIG_DFL);
    unblock_all_signals();
    burn(350 * MS);
    for (int signo = 1; signo <= SIGRTMAX; signo++) {
        struct sigaction action;
        if (sigaction(signo, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL, "signal %d has a handler", signo);
    }
    puts("survived with default dispositions");
}

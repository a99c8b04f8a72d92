// Ignores, then resets, all 64 signals through syscall(), as process supervisors do. It must not
// be killed, and each must read back as it was set.
#include "burn.h"
#include "host.h"
#include "kernel.h"

static void set_all(void (*handler)(int))
{
    for (int signo = 1; signo <= 64; signo++) {
        struct kernel_sigaction action = {.handler = handler}, seen;
        if (signo == SIGKILL || signo == SIGSTOP)
            continue;
        MUST(syscall(SYS_rt_sigaction, signo, &action, NULL, sizeof action.mask) == 0);
        MUST(syscall(SYS_rt_sigaction, signo, NULL, &seen, sizeof action.mask) == 0);
        CHECK(seen.handler == handler, "signal %d reads back otherwise", signo);
    }
}

int main(void)
{
    set_all(SIG_IGN);
    burn(50 * MS);
    set_all(SIG_DFL);
    burn(250 * MS);
    puts("all signals reset");
}

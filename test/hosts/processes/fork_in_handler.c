// Forks from a handler on an alternate stack. The child computes there, returns from the handler
// and computes again; it must still have that stack.
#include "burn.h"
#include "host.h"

static volatile pid_t child;

static void split(int signo)
{
    child = must_fork();
    if (child == 0)
        burn(50 * MS);
}

int main(void)
{
    stack_t own = install_altstack(128 * 1024), seen;
    set_handler(SIGUSR1, split, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
    MUST(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == own.ss_sp && seen.ss_flags == 0);
    if (child == 0) {
        burn(200 * MS);
        return 0;
    }
    expect_exit(child, 0);
    puts("the child returned from the handler");
}

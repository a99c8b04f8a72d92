// Computes in two nested handlers on a roomy alternate stack. Both must run there, know that they
// do, and be refused a change of stack.
#include "burn.h"
#include "host.h"

static stack_t own;

static void work(int signo)
{
    stack_t seen;
    volatile int canary = signo;
    CHECK(is_on_stack(&own, (void *)&canary), "the handler ran elsewhere");
    MUST(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_ONSTACK && seen.ss_sp == own.ss_sp);
    MUST(sigaltstack(&own, NULL) < 0 && errno == EPERM);
    burn(80 * MS);
    if (signo == SIGUSR1)
        MUST(raise(SIGUSR2) == 0);
    burn(50 * MS);
    MUST(canary == signo);
}

int main(void)
{
    stack_t seen;
    own = install_altstack(256 * 1024);
    set_handler(SIGUSR1, work, SA_ONSTACK);
    set_handler(SIGUSR2, work, SA_ONSTACK);
    MUST(raise(SIGUSR1) == 0);
    MUST(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == 0);
    puts("worked on the alternate stack");
}

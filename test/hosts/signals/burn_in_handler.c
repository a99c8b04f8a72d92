// Computes inside two nested signal handlers on the normal stack.
// Both must run to completion and return to the interrupted code.
#include "burn.h"
#include "host.h"

enum {
    SIGNALS = 7
};
static volatile sig_atomic_t outer_runs, inner_runs;

static void inner(int signo)
{
    burn(25 * MS);
    inner_runs++;
}

static void outer(int signo)
{
    burn(25 * MS);
    raise(SIGUSR2);
    outer_runs++;
}

int main(void)
{
    set_handler(SIGUSR1, outer, 0);
    set_handler(SIGUSR2, inner, 0);
    for (int i = 1; i <= SIGNALS; i++) {
        MUST(raise(SIGUSR1) == 0);
        CHECK(outer_runs == i && inner_runs == i, "a handler did not finish");
    }
    printf("%d nested signals handled\n", SIGNALS);
}

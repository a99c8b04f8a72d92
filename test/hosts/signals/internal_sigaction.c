// Installs a handler by libc's other name for sigaction(), as runtimes do to get past wrappers. It
// must run on the host's alternate stack. Its own sigaction() comes from a library that does so
// too.
#include "burn.h"
#include "host.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __sigaction(int signo, const struct sigaction *action, struct sigaction *old);

static stack_t own;

static void work(int signo)
{
    CHECK(is_on_stack(&own, __builtin_frame_address(0)), "the handler ran elsewhere");
    burn(250 * MS);
}

static void abort_on(int signo)
{
    abort();
}

int main(void)
{
    struct sigaction action = {.sa_handler = work, .sa_flags = SA_ONSTACK}, old;
    own = install_altstack(64 * 1024);
    MUST(__sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    action.sa_handler = abort_on;
    MUST(sigaction(SIGUSR1, &action, &old) == 0 && old.sa_handler == work);
    MUST(__sigaction(SIGUSR1, NULL, &old) == 0 && old.sa_handler == abort_on);
    puts("the handler ran on its own stack");
}

// Has its RLIMIT_SIGPENDING lowered to zero by another process while it computes, as prlimit(1)
// does. It must not receive the SIGIO that stands in for an unqueued signal.
#include "burn.h"
#include "host.h"

int main(void)
{
    const pid_t parent = getpid();
    burn(50 * MS);
    pid_t child = must_fork();
    if (child == 0)
        _exit(prlimit(parent, RLIMIT_SIGPENDING, &(struct rlimit){0, 0}, NULL) != 0);
    expect_exit(child, 0);
    burn(250 * MS);
    puts("survived the new limit");
}

// A vfork child installs handlers of its own before it ends. The parent's must stay as they were.
#include "burn.h"
#include "host.h"

static volatile sig_atomic_t handled;

static void in_parent(int signo)
{
    handled++;
}

static void in_child(int signo)
{
}

int main(void)
{
    set_handler(SIGUSR1, in_parent, SA_ONSTACK);
    set_handler(SIGUSR2, in_parent, 0);
    pid_t child = vfork();
    if (child == 0) {
        set_handler(SIGUSR1, in_child, SA_ONSTACK);
        signal(SIGUSR2, in_child);
        _exit(0);
    }
    expect_exit(child, 0);
    MUST(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0);
    CHECK(handled == 2, "the child's handler ran in the parent");
    burn(250 * MS);
    puts("the parent kept its handlers");
}

// Starts children with vfork. They borrow its memory while they reset signals, close descriptors
// and exec, or fail to. It must keep its own handler, and go on being profiled.
#include "burn.h"
#include "host.h"

static volatile sig_atomic_t handled;

static void count_signal(int signo)
{
    handled++;
}

static void spawn(const char *path, int status)
{
    pid_t child = vfork();
    if (child == 0) {
        struct sigaction reset = {.sa_handler = SIG_DFL};
        for (int signo = 1; signo < NSIG; signo++)
            sigaction(signo, &reset, NULL);
        closefrom(3);
        execl(path, path, "1", "4", NULL);
        _exit(127);
    }
    expect_exit(child, status);
}

int main(void)
{
    set_handler(SIGUSR1, count_signal, SA_ONSTACK);
    for (int round = 0; round < 5; round++) {
        spawn(sibling_path("support/child"), 4);
        spawn("/nonexistent", 127);
        MUST(raise(SIGUSR1) == 0);
    }
    burn(250 * MS);
    printf("%d signals handled\n", handled);
}

// Computes with every descriptor in use, and never forks. It must get no SIGCHLD, find no child
// of any kind to wait for, and be charged for none.
#include "burn.h"
#include "host.h"

static void unexpected(int signo)
{
    CHECK(false, "got SIGCHLD");
}

int main(void)
{
    struct rusage children;
    set_handler(SIGCHLD, unexpected, 0);
    closefrom(3);
    set_limit(RLIMIT_NOFILE, 3);
    for (int round = 0; round < 350; round++) {
        burn(MS);
        CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD, "there is a child");
    }
    MUST(getrusage(RUSAGE_CHILDREN, &children) == 0);
    CHECK(children.ru_maxrss == 0, "charged for a child");
    puts("no children");
}

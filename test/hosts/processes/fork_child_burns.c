// All the work happens in a forked child that never execs.
// It must exit with its own status and be the parent's only child.
#include "burn.h"
#include "host.h"

int main(void)
{
    pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) {
        burn(350 * MS);
        puts("child finished");
        return 7;
    }
    expect_exit(child, 7);
    CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD, "unknown child");
    puts("parent finished");
}

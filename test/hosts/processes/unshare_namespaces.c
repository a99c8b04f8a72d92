// Enters new namespaces, which the kernel refuses to a process with threads, and works as pid 1
// of one. Where namespaces are not allowed, it must be refused for the usual reason.
#include "burn.h"
#include "host.h"
#include <sched.h>

static void report(const char *what, int result)
{
    dprintf(STDOUT_FILENO, "%s: %s\n", what, result == 0 ? "done" : strerror(errno));
}

int main(void)
{
    int own_mounts = open("/proc/self/ns/mnt", O_RDONLY);
    burn(50 * MS);
    report("unshare memory", unshare(CLONE_VM));
    report("setns", setns(own_mounts, CLONE_NEWNS));
    report("unshare user", unshare(CLONE_NEWUSER));
    report("unshare pid", unshare(CLONE_NEWPID | CLONE_NEWNS));
    burn(50 * MS);
    pid_t child = must_fork();
    if (child == 0) {
        burn(200 * MS);
        exit(0);
    }
    expect_exit(child, 0);
}

// Forks in the ways that run no atfork handler: _Fork, clone(), syscall() and inline assembly.
// Each child computes and calls exit, and must report its own status.
#include "burn.h"
#include "host.h"
#include "kernel.h"
#include <sched.h>

enum {
    STACK_SIZE = 256 * 1024
};

static int be_child(void *status)
{
    // Takes addresses that the parent may have in use for something that is not inherited.
    char *page = map_stack(4096);
    *page = 1;
    burn(20 * MS);
    exit(*page == 1 ? (int)(intptr_t)status : 1);
}

static void await_child(long pid, intptr_t status)
{
    MUST(pid >= 0);
    if (pid == 0)
        be_child((void *)status);
    expect_exit((pid_t)pid, (int)status);
    burn(50 * MS);
}

int main(void)
{
    burn(50 * MS);
    await_child(_Fork(), 11);
    await_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), 12);
    await_child(inline_syscall(SYS_clone, SIGCHLD, 0, 0, 0), 13);
    await_child(clone(be_child, map_stack(STACK_SIZE) + STACK_SIZE, SIGCHLD, (void *)14), 14);
    puts("every child reported its status");
}

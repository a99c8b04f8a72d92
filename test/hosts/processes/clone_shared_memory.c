// Runs children that share its memory on small stacks, as hand-written spawn functions do. They
// exec or _exit; it must go on being profiled.
#include "burn.h"
#include "host.h"
#include <sched.h>

enum {
    STACK_SIZE = 16 * 1024
};

static int be_child(void *path)
{
    execv(path, (char *[]){"child", "1", "3", NULL});
    _exit(127);
}

int main(void)
{
    char *top = map_stack(STACK_SIZE) + STACK_SIZE;
    for (int round = 0; round < 6; round++) {
        const int flags = CLONE_VM | SIGCHLD | (round % 2 ? CLONE_VFORK : 0);
        expect_exit(clone(be_child, top, flags, sibling_path("support/child")), 3);
        expect_exit(clone(be_child, top, flags, "/nonexistent"), 127);
    }
    burn(250 * MS);
}

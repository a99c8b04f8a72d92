// Starts a thread with clone(), which shares its creator's thread-local storage and ends by a raw
// exit. Its creator must carry on undisturbed.
#include "burn.h"
#include "host.h"
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

enum {
    STACK_SIZE = 16 * 1024
};

static int work(void *unused)
{
    burn(50 * MS);
    return (int)syscall(SYS_exit, 0);
}

int main(void)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    static volatile pid_t tid;
    burn(10 * MS);
    MUST(clone(work, map_stack(STACK_SIZE) + STACK_SIZE, flags, NULL, &tid, NULL, &tid) > 0);
    for (pid_t seen; (seen = tid) != 0;)
        syscall(SYS_futex, &tid, FUTEX_WAIT, seen, NULL);
    burn(250 * MS);
    puts("the cloned thread came and went");
}

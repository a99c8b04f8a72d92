// If started as root, confines itself to an empty directory, without /proc or its libraries, and
// works there in a thread and a child. The directory must stay empty.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(125 * MS);
    return NULL;
}

int main(void)
{
    char jail[] = "jail-XXXXXX";
    MUST(mkdtemp(jail) != NULL);
    pid_t prisoner = must_fork();
    if (prisoner == 0) {
        MUST(chdir(jail) == 0 && (chroot(".") == 0 || errno == EPERM));
        run_threads(1, work);
        pid_t child = must_fork();
        if (child == 0)
            work(NULL);
        else
            expect_exit(child, 0);
        exit(0);
    }
    expect_exit(prisoner, 0);
    CHECK(rmdir(jail) == 0, "something was left in the jail");
    puts("the jail stayed empty");
}

// Changes its user and group with capabilities that only this thread has, and then lacks, as
// setpriv and many daemons do. libc aborts if another thread fares differently in those calls.
#include "burn.h"
#include "kernel.h"
#include <grp.h>
#include <linux/capability.h>

enum {
    NOBODY = 65534
};

static void set_effective(bool to_all_permitted)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    MUST(syscall(SYS_capget, &header, sets) == 0);
    for (int i = 0; i < COUNT(sets); i++)
        sets[i].effective = to_all_permitted ? sets[i].permitted : 0;
    MUST(syscall(SYS_capset, &header, sets) == 0);
}

static void report(const char *what, int result)
{
    printf("%s: %s\n", what, result == 0 ? "done" : strerror(errno));
}

int main(void)
{
    burn(50 * MS);
    MUST(prctl(PR_SET_KEEPCAPS, 1) == 0);
    report("user", setresuid(NOBODY, NOBODY, NOBODY));
    set_effective(true);
    report("groups", setgroups(0, NULL));
    report("group", setgid(NOBODY));
    burn(50 * MS);
    set_effective(false);
    report("back to root", setuid(0));
    burn(150 * MS);
}

// Deletes its timer before it has made one, as a "restart the timer" function does on its first
// call. The null handle names the kernel's timer 0, in a fork child too.
#include "burn.h"
#include "host.h"

static timer_t never_created;

static void work(void)
{
    CHECK(timer_delete(never_created) < 0 && errno == EINVAL, "deleted somebody else's timer");
    burn(125 * MS);
}

int main(void)
{
    pid_t child = must_fork();
    work();
    if (child == 0)
        return 0;
    expect_exit(child, 0);
    puts("the timer was nobody's");
}

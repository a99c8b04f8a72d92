// Sets RLIMIT_SIGPENDING to zero, under which no timer can be made, then starts threads and forks.
// All must run.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(20 * MS);
    return NULL;
}

int main(void)
{
    set_limit(RLIMIT_SIGPENDING, 0);
    run_threads(3, work);
    run_in_child(work);
    burn(250 * MS);
    puts("everything ran");
}

// Ends with quick_exit(9) from a thread. Its at_quick_exit handler must run, and no atexit one.
#include "burn.h"
#include "host.h"

static void say_quick(void)
{
    write_text(STDOUT_FILENO, "quick exit\n");
}

static void *work(void *unused)
{
    burn(350 * MS);
    quick_exit(9);
}

int main(void)
{
    MUST(atexit(abort) == 0 && at_quick_exit(say_quick) == 0);
    run_threads(1, work);
}

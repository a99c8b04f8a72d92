// Execs from a second thread while the others compute and start more. The new program must run
// to its end.
#include "burn.h"
#include "host.h"

static void *work(void *unused)
{
    burn(MS);
    return NULL;
}

static void *replace_process(void *unused)
{
    burn(250 * MS);
    execl(sibling_path("support/child"), "child", "30", "8", NULL);
    abort();
}

int main(void)
{
    start_thread(replace_process, NULL);
    for (;;)
        run_threads(1, work);
}

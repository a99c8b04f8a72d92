// Its main thread, the only one that opens files, relies on getting the lowest free descriptor
// while other threads start, compute and end.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

static atomic_bool done;

static void *work(void *unused)
{
    burn(12 * MS);
    return NULL;
}

static void *churn(void *unused)
{
    for (int round = 0; round < 21; round++)
        run_threads(1, work);
    done = true;
    return NULL;
}

int main(void)
{
    pthread_t churner = start_thread(churn, NULL);
    while (!done) {
        int fd = dup(STDIN_FILENO);
        CHECK(fd == 3, "got descriptor %d", fd);
        MUST(close(fd) == 0);
    }
    join_thread(churner);
    puts("always got descriptor 3");
}

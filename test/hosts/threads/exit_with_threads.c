// Calls exit(3) while other threads are still computing and being created.
// The atexit handler must run and the status must be 3.
#include "burn.h"
#include "host.h"

static void *brief(void *arg)
{
    burn(1 * MS);
    return NULL;
}

static void *keep_spawning(void *arg)
{
    for (;;)
        join_thread(start_thread(brief, NULL));
    return NULL;
}

static void *keep_burning(void *arg)
{
    for (;;)
        burn(10 * MS);
    return NULL;
}

static void shut_down(void)
{
    burn(20 * MS);
    puts("atexit handler ran");
}

int main(void)
{
    MUST(atexit(shut_down) == 0);
    start_thread(keep_spawning, NULL);
    start_thread(keep_burning, NULL);
    burn(300 * MS);
    exit(3);
}

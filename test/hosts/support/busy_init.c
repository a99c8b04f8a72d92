// A plugin that computes while it is relocated, initialized and finalized.
#include "../burn.h"
#include "../host.h"

static void *work(void *unused)
{
    burn(21 * MS);
    return NULL;
}

static int chosen(void)
{
    return 1;
}

// Other libraries cannot be called yet.
static int (*resolve(void))(void)
{
    for (int i = 0; i < 20000000; i++)
        __asm__ volatile("");
    return chosen;
}

static int dispatched(void) __attribute__((ifunc("resolve")));

__attribute__((constructor, destructor)) static void work_and_wait(void)
{
    work(NULL);
    run_threads(1, work);
}

int plugin_work(long usec)
{
    return dispatched();
}

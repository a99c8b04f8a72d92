// A library that gives every fork child a worker, from an atfork handler that it registers before
// any preloaded library can.
#include "burn.h"
#include "host.h"

static pthread_t worker;

static void *work(void *unused)
{
    burn(250 * MS);
    return NULL;
}

static void start_worker(void)
{
    worker = start_thread(work, NULL);
}

__attribute__((constructor)) static void register_handler(void)
{
    MUST(pthread_atfork(NULL, NULL, start_worker) == 0);
}

void join_worker(void)
{
    join_thread(worker);
}

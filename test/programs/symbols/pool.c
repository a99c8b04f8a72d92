// Does its work on a thread that an exported function starts.
#include "spin.h"

#include <pthread.h>

pthread_t start_pool(void);

static void *work(void *unused)
{
    SPIN();
    return unused;
}

NOINLINE pthread_t start_pool(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

int main(void)
{
    return pthread_join(start_pool(), NULL);
}

// Keeps 500 threads alive at once, each computing for 1.5 ms.
// All must start, meet at the barriers and finish.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

enum {
    THREADS = 500
};
static pthread_barrier_t barrier;
static atomic_int finished;

static void *work(void *arg)
{
    pthread_barrier_wait(&barrier);
    burn(3 * MS / 2);
    finished++;
    pthread_barrier_wait(&barrier);
    CHECK(finished == THREADS, "left the barrier early");
    return NULL;
}

int main(void)
{
    MUST(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    run_threads(THREADS, work);
    printf("%d threads finished\n", finished);
}

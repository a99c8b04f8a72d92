// Keeps 3,000 idle threads alive while it computes. All must start and finish.
#include "burn.h"
#include "host.h"

enum {
    THREADS = 3000
};
static pthread_barrier_t finished;

static void *idle(void *unused)
{
    pthread_barrier_wait(&finished);
    return NULL;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t attributes;
    MUST(pthread_barrier_init(&finished, NULL, THREADS + 1) == 0);
    MUST(pthread_attr_init(&attributes) == 0 &&
         pthread_attr_setstacksize(&attributes, THREAD_STACK(32768)) == 0);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], &attributes, idle, NULL) == 0);
    burn(250 * MS);
    idle(NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    puts("all threads finished");
}

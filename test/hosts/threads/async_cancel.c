// Cancels busy threads asynchronously, at any instruction. Each must run its cleanup handler and
// join as cancelled.
#include "burn.h"
#include "host.h"
#include <semaphore.h>

static sem_t warmed_up;
static int cleanups;

static void count_cleanup(void *unused)
{
    cleanups++;
}

static void *work(void *unused)
{
    pthread_cleanup_push(count_cleanup, NULL);
    burn(5 * MS);
    sem_post(&warmed_up);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c)
    burn(60000 * MS);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    MUST(sem_init(&warmed_up, 0, 0) == 0);
    for (int round = 0; round < 50; round++) {
        pthread_t worker = start_thread(work, NULL);
        MUST(sem_wait(&warmed_up) == 0);
        usleep(round * 20);
        MUST(pthread_cancel(worker) == 0 && join_thread(worker) == PTHREAD_CANCELED);
    }
    printf("%d cleanups\n", cleanups);
}

// One thread takes all signals with sigwait on a full set, working after each.
// It must see only the signals that the program sends.
#include "burn.h"
#include "host.h"

enum {
    REQUESTS = 10
};
static sigset_t all;
static pthread_barrier_t handled;
static int foreign;

static void *dispatch(void *arg)
{
    for (;;) {
        int signo;
        MUST(sigwait(&all, &signo) == 0);
        if (signo == SIGTERM)
            return NULL;
        if (signo == SIGUSR1) {
            burn(10 * MS);
            pthread_barrier_wait(&handled);
        } else {
            foreign = signo;
        }
    }
}

int main(void)
{
    all = block_all_signals();
    MUST(pthread_barrier_init(&handled, NULL, 2) == 0);
    pthread_t dispatcher = start_thread(dispatch, NULL);
    for (int i = 0; i < REQUESTS; i++) {
        burn(25 * MS);
        MUST(kill(getpid(), SIGUSR1) == 0);
        pthread_barrier_wait(&handled);
    }
    MUST(kill(getpid(), SIGTERM) == 0);
    join_thread(dispatcher);
    CHECK(!foreign, "sigwait returned foreign signal %d", foreign);
    printf("%d requests and no foreign signal\n", REQUESTS);
}

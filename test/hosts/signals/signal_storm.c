// Queues thousands of real-time signals of several numbers at a busy thread, so that handlers nest
// on its alternate stack and off it. Each must arrive once and in order.
#include "burn.h"
#include "host.h"
#include <stdatomic.h>

enum {
    KINDS = 4,
    EACH = 2000,
    BATCH = 10
};
static atomic_int received[KINDS];
static atomic_bool done;

static void receive(int signo, siginfo_t *info, void *context)
{
    CHECK(info->si_value.sival_int == received[signo - SIGRTMIN]++, "a signal is out of order");
}

static void *work(void *unused)
{
    install_altstack(128 * 1024);
    while (!done)
        burn(250 * MS);
    return NULL;
}

int main(void)
{
    for (int kind = 0; kind < KINDS; kind++)
        set_info_handler(SIGRTMIN + kind, receive, kind % 2 ? SA_ONSTACK : 0);
    pthread_t worker = start_thread(work, NULL);
    for (int sent = 0; sent < EACH; sent++) {
        for (int kind = 0; kind < KINDS; kind++)
            MUST(pthread_sigqueue(worker, SIGRTMIN + kind, (union sigval){.sival_int = sent}) == 0);
        for (int kind = 0; kind < KINDS && sent % BATCH == BATCH - 1; kind++)
            while (received[kind] <= sent)
                usleep(50);
    }
    done = true;
    join_thread(worker);
    puts("every signal arrived in order");
}

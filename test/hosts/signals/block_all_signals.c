// Blocks every signal in every thread. The mask must read back unchanged, and a
// signal it sends itself must stay pending instead of being delivered.
#include "burn.h"
#include "host.h"

static void *work(void *arg)
{
    burn(350 * MS);
    sigset_t all, mask;
    sigfillset(&all);
    MUST(pthread_sigmask(SIG_SETMASK, NULL, &mask) == 0);
    for (int signo = 1; signo <= SIGRTMAX; signo++)
        if (signo != SIGKILL && signo != SIGSTOP && sigismember(&all, signo) == 1)
            CHECK(sigismember(&mask, signo), "signal %d is not blocked", signo);
    return NULL;
}

int main(void)
{
    block_all_signals();
    MUST(kill(getpid(), SIGTERM) == 0);
    pthread_t worker = start_thread(work, NULL);
    work(NULL);
    join_thread(worker);
    sigset_t pending;
    MUST(sigpending(&pending) == 0);
    CHECK(sigismember(&pending, SIGTERM), "SIGTERM is no longer pending");
    puts("all signals stayed blocked");
}

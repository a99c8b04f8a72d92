// Relies on the fine print of sigaction for SA_ONSTACK handlers: they read back as set, can be
// chained to, run with their mask, are reset by SA_RESETHAND, and restart calls only if asked.
#include "burn.h"
#include "host.h"

static struct sigaction previous;
static volatile sig_atomic_t calls;
static int ends[2];

static void first(int signo, siginfo_t *info, void *context)
{
    sigset_t mask;
    MUST(sigprocmask(SIG_SETMASK, NULL, &mask) == 0 && info->si_signo == signo);
    MUST(sigismember(&mask, signo) && sigismember(&mask, SIGHUP) && !sigismember(&mask, SIGINT));
    calls++;
}

static void chain(int signo, siginfo_t *info, void *context)
{
    previous.sa_sigaction(signo, info, context);
}

static void feed_pipe(int signo)
{
    write_text(ends[1], "x");
}

static void check_chaining(void)
{
    struct sigaction action = {.sa_sigaction = first, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGHUP);
    MUST(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    action.sa_sigaction = chain;
    action.sa_flags |= SA_RESETHAND;
    MUST(sigaction(SIGUSR1, &action, &previous) == 0 && previous.sa_sigaction == first);
    printf("flags %x, mask %lx\n", previous.sa_flags, previous.sa_mask.__val[0]);
    MUST(raise(SIGUSR1) == 0 && calls == 2);
    MUST(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

static void check_restart(void)
{
    char byte;
    int silent[2];
    MUST(pipe(ends) == 0 && pipe(silent) == 0);
    set_handler(SIGALRM, feed_pipe, SA_ONSTACK | SA_RESTART);
    ualarm(5000, 0);
    MUST(read(ends[0], &byte, 1) == 1);
    set_handler(SIGALRM, feed_pipe, SA_ONSTACK);
    ualarm(5000, 5000);
    MUST(read(silent[0], &byte, 1) < 0 && errno == EINTR);
    MUST(signal(SIGALRM, SIG_IGN) == feed_pipe);
}

int main(void)
{
    burn(250 * MS);
    check_chaining();
    check_restart();
    MUST(sigaction(SIGKILL, &previous, NULL) < 0 && errno == EINVAL);
    MUST(sigaction(NSIG, NULL, &previous) < 0 && errno == EINVAL);
}

#include "os/signals.h"

#include <time.h>

#define KERNEL_SA_RESTORER 0x04000000UL

void signals_install(int signo, void (*handler)(int, siginfo_t *, void *))
{
    struct kernel_action action = {
        .informed_handler = handler,
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
        .restorer = arch_signal_return,
        .mask = ALL_SIGNALS,
    };
    signals_set_action(signo, &action);
}

void signals_take_default(int signo)
{
    struct kernel_action action = {.handler = SIG_DFL};
    signals_set_action(signo, &action);
    sys(tgkill, sys(getpid), sys(gettid), signo);
}

bool signals_take_pending(int signo, siginfo_t *ret)
{
    uint64_t set = signal_bit(signo);
    struct timespec no_wait = {0};
    return sys(rt_sigtimedwait, &set, ret, &no_wait, sizeof set) == signo;
}

long signals_quiet_write(int fd, const void *data, size_t size)
{
    uint64_t hosts_own = 0;
    sys(rt_sigpending, &hosts_own, sizeof hosts_own);
    long result = sys(write, fd, data, size);
    int raised = result == -EPIPE ? SIGPIPE : SIGXFSZ;
    if ((result == -EPIPE || result == -EFBIG) && !(hosts_own & signal_bit(raised)))
        signals_take_pending(raised, NULL);
    return result;
}

#include "os/signals.h"

#include "os/clock.h"

#include <stdatomic.h>
#include <sys/prctl.h>

#define LONGEST_COURTESY_NS (2 * MILLISECOND)
#define COURTESY_BREAK_NS (200 * MILLISECOND)

struct kernel_action signals_install(int signo, void (*handler)(int, siginfo_t *, void *))
{
    struct kernel_action action = {
        .informed_handler = handler,
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | ARCH_SA_RESTORER,
        .restorer = arch_signal_return,
        .mask = ALL_SIGNALS,
    };
    return signals_set_action(signo, &action);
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

// A signal that nobody comes for was sent to this very thread, and is not held back again for a
// while.
void signals_give_way(uint64_t mask)
{
    static _Atomic uint64_t break_ends[LAST_SIGNAL];
    uint64_t due = signals_pending() & ~mask & ~CPU_TIME_SIGNALS;
    // The timer slack is the host's to set, and is added to every sleep.
    if (!due || sys(gettid) == sys(getpid) ||
        (uint64_t)sys(prctl, PR_GET_TIMERSLACK) > LONGEST_COURTESY_NS / 10)
        return;
    const struct timespec moment = timespec_of(20 * MICROSECOND);
    for (uint64_t began = clock_now(); due; due &= signals_pending()) {
        _Atomic uint64_t *break_end = &break_ends[__builtin_ctzll(due)];
        uint64_t now = clock_now();
        if (now > began + LONGEST_COURTESY_NS)
            *break_end = now + COURTESY_BREAK_NS;
        if (now < *break_end)
            due &= due - 1;
        else
            sys(nanosleep, &moment);
    }
}

long signals_quiet_write(int fd, const void *data, size_t size)
{
    uint64_t hosts_own = signals_pending();
    long result = sys(write, fd, data, size);
    int raised = result == -EPIPE ? SIGPIPE : SIGXFSZ;
    if ((result == -EPIPE || result == -EFBIG) && !(hosts_own & signal_bit(raised)))
        signals_take_pending(raised, NULL);
    return result;
}

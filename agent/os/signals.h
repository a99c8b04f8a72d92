// Signal masks and actions as the kernel sees them, glibc's reserved signals included. Signal-safe.
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include "os/syscall.h"

enum {
    // glibc keeps this one for setuid(), so no host can block, await or reset it through libc.
    TICK_SIGNAL = 33,
    LAST_SIGNAL = 64,
};

#define ALL_SIGNALS (~0ULL)

struct kernel_action {
    union {
        void (*handler)(int);
        void (*informed_handler)(int, siginfo_t *, void *);
    };
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline uint64_t signal_bit(int signo)
{
    return 1ULL << (signo - 1);
}

// Returns the mask before.
static inline uint64_t signals_change_mask(int how, uint64_t mask)
{
    uint64_t before = 0;
    sys(rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

// Returns the action before.
static inline struct kernel_action signals_set_action(int signo, const struct kernel_action *action)
{
    struct kernel_action before = {0};
    sys(rt_sigaction, signo, action, &before, sizeof before.mask);
    return before;
}

static inline struct kernel_action signals_get_action(int signo)
{
    return signals_set_action(signo, NULL);
}

// The handler runs on the alternate stack with every signal blocked.
void signals_install(int signo, void (*handler)(int, siginfo_t *, void *));
// From a handler: gives the signal its default action, which takes effect on return.
void signals_take_default(int signo);
// Takes one pending instance of a blocked signal, if there is any. `ret` may be NULL.
bool signals_take_pending(int signo, siginfo_t *ret);
// A write() that raises neither SIGPIPE nor SIGXFSZ. All signals must be blocked.
long signals_quiet_write(int fd, const void *data, size_t size);

#endif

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
// These fall due with the tick, and are meant for the thread that is running.
#define CPU_TIME_SIGNALS (signal_bit(SIGPROF) | signal_bit(SIGVTALRM) | signal_bit(TICK_SIGNAL))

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

// The mask that a handler will return to.
static inline uint64_t signals_mask_of(const ucontext_t *context)
{
    return context->uc_sigmask.__val[0];
}

// Those that are blocked now, and wait for this thread or for the process.
static inline uint64_t signals_pending(void)
{
    uint64_t pending = 0;
    sys(rt_sigpending, &pending, sizeof pending);
    return pending;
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

// The handler runs on the alternate stack with every signal blocked. Returns the action before.
struct kernel_action signals_install(int signo, void (*handler)(int, siginfo_t *, void *));
// From a handler: gives the signal its default action, which takes effect on return.
void signals_take_default(int signo);
// Takes one pending instance of a blocked signal, if there is any. `ret` may be NULL.
bool signals_take_pending(int signo, siginfo_t *ret);
// For a signal to the process the kernel wakes the main thread, yet any thread that unblocks it
// meanwhile takes it, and leaves the main thread asleep. Called just before the mask goes back to
// `mask`, this stands back for that, but for about 2 ms at most, whatever the host does.
void signals_give_way(uint64_t mask);
// A write() that raises neither SIGPIPE nor SIGXFSZ. All signals must be blocked.
long signals_quiet_write(int fd, const void *data, size_t size);

#endif

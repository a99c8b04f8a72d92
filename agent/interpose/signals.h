// The signal calls as raw system calls, for a host that makes them through syscall(). Signal-safe.
// They return 0 or a negative errno.
#ifndef INTERPOSE_SIGNALS_H
#define INTERPOSE_SIGNALS_H

#include "os/signals.h"

long raw_sigaction(int signo, const struct kernel_action *action, struct kernel_action *old,
                   size_t mask_size);
long raw_sigprocmask(int how, const uint64_t *set, uint64_t *old, size_t mask_size);
long raw_sigaltstack(const stack_t *stack, stack_t *old);

// For an agent that came late: treats the actions that are set as if they had passed through the
// wrappers, or undoes that. Calls nothing in libc.
void signal_actions_adopt(bool adopts);

#endif

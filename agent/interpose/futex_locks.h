// Finds the locks among the futexes that a program uses through syscall(): Rust's Mutex and RwLock,
// and other mutexes that work in the same way. Signal-safe.
#ifndef INTERPOSE_FUTEX_LOCKS_H
#define INTERPOSE_FUTEX_LOCKS_H

#include "arch/arch.h"

long futex_locks_system_call(const long *arguments, struct registers caller);

#endif

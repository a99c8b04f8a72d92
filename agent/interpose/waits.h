// The system calls that wait with another signal mask, for a host that makes them through
// syscall(). Signal-safe.
#ifndef INTERPOSE_WAITS_H
#define INTERPOSE_WAITS_H

#include <stdint.h>

// `mask` is the address of the call's mask, which may be 0 or wild. Returns as syscall() does.
long raw_wait(long number, const long *arguments, uintptr_t mask);

#endif

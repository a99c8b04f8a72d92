// Asks the kernel whether memory can be read. Signal-safe, and needs no thread pointer.
#ifndef ARCH_PROBE_H
#define ARCH_PROBE_H

#include "arch/arch.h"

#include <errno.h>
#include <sys/syscall.h>

// rt_sigprocmask reads its argument before it rejects the operation.
WITHOUT_THREAD_POINTER static inline bool arch_can_read(uintptr_t word)
{
    return word &&
           arch_syscall(SYS_rt_sigprocmask, -1, (long)word, 0, sizeof(uint64_t), 0, 0) == -EINVAL;
}

#endif

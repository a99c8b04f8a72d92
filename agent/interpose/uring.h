// Holds the tick back while the host waits for io_uring. See signals/ring_waits.h.
#ifndef INTERPOSE_URING_H
#define INTERPOSE_URING_H

#include "arch/arch.h"

// io_uring_enter or io_uring_register, made through syscall() by `caller`. Signal-safe.
long uring_system_call(long number, const long *arguments, struct registers caller);
// Puts wrappers in the place of liburing's waits, if it is loaded. Normal context, under the
// loader's lock.
void uring_redirect(void);

#endif

// The arguments of io_uring_enter(), which the kernel's older headers lack in part. Signal-safe.
#ifndef OS_URING_H
#define OS_URING_H

#include <stdbool.h>
#include <stdint.h>

enum uring_argument {
    URING_FD,
    URING_SUBMIT,
    URING_WAIT_FOR,
    URING_FLAGS,
    URING_ARGUMENT, // a signal mask, or what the flags say
    URING_ARGUMENT_SIZE,
};

enum {
    URING_ENTER_WAITS = 1 << 0,
    URING_ENTER_EXTENDED = 1 << 3,   // the argument is a struct uring_extended
    URING_ENTER_BY_INDEX = 1 << 4,   // the ring is named by its place among the registered ones
    URING_ENTER_REGISTERED = 1 << 6, // or rather an offset into memory that only the kernel knows
    URING_MAX_ENTRIES = 1 << 16,
};

struct uring_extended {
    uint64_t mask;
    uint32_t mask_size, least_wait_us;
    uint64_t timeout;
};

static inline bool uring_enter_waits(const long *arguments)
{
    return arguments[URING_FLAGS] & URING_ENTER_WAITS && (unsigned)arguments[URING_WAIT_FOR];
}

#endif

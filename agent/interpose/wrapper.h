// What all wrappers share. Each may be called before the agent has started, or where it is idle,
// and then only passes the call on.
#ifndef INTERPOSE_WRAPPER_H
#define INTERPOSE_WRAPPER_H

#include "os/next.h"

#include <errno.h>

#define EXPORT __attribute__((visibility("default")))

// From the kernel's convention to libc's.
static inline long libc_result(long result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

#endif

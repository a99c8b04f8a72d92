// Works out what a seccomp filter would do to the agent's system calls. Signal-safe.
#ifndef SECCOMP_FILTER_H
#define SECCOMP_FILTER_H

#include "seccomp/table.h"

#include <linux/filter.h>

// From best to worst.
enum filter_verdict {
    FILTER_ALLOWS,
    FILTER_LACKS,   // fails the call with ENOSYS, so that libc tries an older one
    FILTER_REFUSES, // fails it with another error
    FILTER_HARMS,   // kills, traps, feigns success, or leaves it to a supervisor
};

// For a readable program: false if the kernel will surely reject it.
bool filter_is_sound(const struct sock_fprog *program);
// For a sound program: the worst that it does for any value of the call's unknown arguments.
enum filter_verdict filter_judge(const struct sock_fprog *program, const struct call *call);

#endif

// Looks for a thread at a safe point, has it start the agent, and waits for the agent's answer.
#ifndef ATTACH_INJECTION_H
#define ATTACH_INJECTION_H

#include "base/error.h"
#include "config/attach.h"

#include <sys/types.h>

struct injection_order {
    pid_t pid;
    const char *agent; // its absolute path
    bool ignores_seccomp;
    struct attach_request request; // what does not depend on the process
};

struct injection {
    bool has_worked;
    struct error why; // if not: completes "cannot attach to PID: "
    pid_t watcher;    // its id here
    struct attach_point point;
    uint64_t restarted_timeout_ms; // of a wait that had to begin again, or 0
};

// Takes a few seconds at most, and gives up sooner once the socket `listener` is hung up. SIGCHLD
// must be blocked. A thread that would not stop is let go only when the calling process ends.
struct injection injection_make(const struct injection_order *order, int listener);

#endif

// Runs a command as if this process were not in between.
#ifndef LAUNCH_CHILD_H
#define LAUNCH_CHILD_H

#include "format/records.h"

#include <sys/types.h>

struct child {
    pid_t pid;       // -1 if no process could be made
    int start_errno; // not 0 if the command never ran
    uint64_t start_realtime_ns, start_monotonic_ns;
    int wait_status;
    struct command_record account; // the kernel's, once it has ended
};

// Called once, if the command still runs after a second.
struct reminder {
    void (*call)(const struct child *child, void *context); // may be NULL
    void *context;
};

// Waits for the command's end. Signals that other processes send to this one are passed on to it.
// Those from the terminal reach it directly, and leave this process running.
struct child child_run(char *const *argv, struct reminder reminder);
// Dies by the child's signal, or returns its exit status.
int child_pass_on(const struct child *child);

#endif

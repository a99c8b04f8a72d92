// Runs a command as if this process were not in between.
#ifndef LAUNCH_CHILD_H
#define LAUNCH_CHILD_H

#include <sys/types.h>

struct child {
    pid_t pid;       // -1 if no process could be made
    int start_errno; // not 0 if the command never ran
    int wait_status;
};

// Waits for the command's end. Signals that other processes send to this one are passed on to it.
// Those from the terminal reach it directly, and leave this process running.
struct child child_run(char *const *argv);
// Dies by the child's signal, or returns its exit status.
int child_pass_on(const struct child *child);

#endif

// What the agent does when a host changes its rights, namespaces or limits. Signal-safe.
// Every function keeps errno, and does nothing where the agent is idle.
#ifndef LIFECYCLE_CONFINEMENT_H
#define LIFECYCLE_CONFINEMENT_H

#include <sys/types.h>

// Call before the process gives up the right to open its dump.
void lifecycle_before_confinement(void);
// The process's clock may have jumped.
void lifecycle_after_setns(void);
// Call before a struct rlimit, which may be NULL or wild, is set for `pid`.
void lifecycle_before_limit(pid_t pid, int resource, const void *limit);

#endif

// Why a process cannot be attached to, as far as that shows from outside. Each reason completes
// "cannot attach to PID: ", and ends with its remedy.
#ifndef ATTACH_PERMISSION_H
#define ATTACH_PERMISSION_H

#include "attach/tracee.h"
#include "base/error.h"
#include "seccomp/table.h"

bool permission_check(pid_t pid, struct error *why);
// For a thread that the kernel has refused. Returns false.
bool permission_explain_refusal(pid_t tid, struct error *why);
// Whether the thread's seccomp filters let the agent in. Adds the calls that it must do without.
bool permission_check_filters(struct tracee *tracee, struct call_set *barred, struct error *why);
// Before any is stopped: that they can be read, and that the other threads have as many.
bool permission_check_filters_from_outside(pid_t pid, struct error *why);

#endif

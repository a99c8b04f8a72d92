// A seccomp filter outlives exec, and the new program cannot read it. So the calls that it bars are
// handed on in an environment variable. Normal context.
#ifndef LIFECYCLE_INHERITED_FILTER_H
#define LIFECYCLE_INHERITED_FILTER_H

#include "os/calls.h"

// At start-up, before any system call. Bars what the variable names. False if the agent must idle.
bool inherited_filter_read(void);
// At start-up, under a filter of which nothing else is known. Bars perf_event_open, the one call of
// the agent's that common filters kill for, unless it `is_wanted` and a trial shows it to be safe.
void inherited_filter_check_perf(bool is_wanted);

// Adds to the variable in `environ`, before a filter that bars these is installed.
void inherited_filter_add(const struct call_set *barred);
// The same in a vfork child, whose parent's memory must not keep it. The agent steps aside in that
// child. False if this cannot be done.
bool inherited_filter_add_in_vfork_child(const struct call_set *barred);
// Whether the caller is such a child. Makes no system call.
bool inherited_filter_binds_vfork_child(void);
// All that were read or added.
const struct call_set *inherited_filter_calls(void);
// One of `barred` that a new program's agent cannot do without, or NULL.
const struct call *inherited_filter_obstacle(const struct call_set *barred);

// Signal-safe. How many entries a copy of `environment` needs to hold the variable too, or 0 if it
// can be used as it is.
size_t inherited_filter_room(char *const *environment);
// Signal-safe. Makes that copy in `room`, and returns it.
char **inherited_filter_extend(char *const *environment, char **room);

// The list to exec with in the place of `environment`. It lasts until the caller returns.
#define WITH_INHERITED_FILTER(environment)                                                         \
    (inherited_filter_room(environment)                                                            \
         ? inherited_filter_extend(                                                                \
               environment, __builtin_alloca(inherited_filter_room(environment) * sizeof(char *))) \
         : (char *const *)(environment))

#endif

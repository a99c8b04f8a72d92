// Looks at a program before it is started. One that would fail or complain over the agent gets an
// environment without it, and one that will not join the run is noted for the dump.
//
// Signal-safe, and safe in a vfork child. Every function keeps errno and needs little of the
// caller's stack. The first half also works where the agent is idle.
#ifndef LIFECYCLE_LAUNCH_H
#define LIFECYCLE_LAUNCH_H

#include <spawn.h>
#include <stdbool.h>

// The path and the environment may be wild.
struct launch_request {
    int directory;    // as for execveat()
    const char *path; // empty for the descriptor itself
    char *const *environment;
    const posix_spawn_file_actions_t *actions;
    bool searches;            // PATH, for a name without a slash
    bool falls_back_to_shell; // for a file that the kernel does not know
};

struct launch {
    char *const *environment; // to start the program with; lasts until a launch_after_...()
    bool changes_environment;
    struct workspace *workspace;
};

// Also ends the process image, as far as that can be taken back.
void launch_before_exec(struct launch *ret, const struct launch_request *request);
void launch_before_spawn(struct launch *ret, const struct launch_request *request);
// `child` is 0 if it is not known.
void launch_after_spawn(struct launch *launch, pid_t child);
void launch_after_failure(struct launch *launch);
// The value of LD_PRELOAD in the changed environment; empty if nothing is left.
const char *launch_preload_list(const struct launch *launch);

#endif

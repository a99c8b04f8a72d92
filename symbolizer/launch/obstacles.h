// Tells from its file why a command cannot be started or profiled.
#ifndef LAUNCH_OBSTACLES_H
#define LAUNCH_OBSTACLES_H

#include "base/error.h"

// Programs that the command starts may be profiled in spite of any but the last.
enum obstacle {
    OBSTACLE_NONE,
    // Only the run can tell. A packed program looks static, and loads the agent once it has
    // unpacked itself; the kernel does not always grant a privilege.
    OBSTACLE_LIKELY,
    OBSTACLE_CERTAIN,
    OBSTACLE_FATAL, // the agent would stop it from starting
};

// Where execvp() would find the command; to be freed. NULL if nowhere.
char *command_path(const char *name);
// Follows a script to its interpreter. `why` is set for any obstacle.
enum obstacle find_obstacle(const char *path, struct error *why);
// Puts the failure of execvp() into words.
void explain_failed_exec(const char *name, int cause, struct error *why);

#endif

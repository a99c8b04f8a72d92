// Tells from its file why a command cannot be profiled.
#ifndef LAUNCH_OBSTACLES_H
#define LAUNCH_OBSTACLES_H

#include "base/error.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_IGNORES_AGENT, // it runs unprofiled, though programs that it starts may be profiled
    OBSTACLE_FATAL,         // the agent would stop it from starting
};

// Where execvp() would find the command; to be freed. NULL if nowhere.
char *command_path(const char *name);
// Follows a script to its interpreter. `why` is set for any obstacle.
enum obstacle find_obstacle(const char *path, struct error *why);

#endif

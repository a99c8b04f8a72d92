// Reads the environment that a program is about to get, and takes the agent out of it. Signal-safe.
// An environment may be NULL.
#ifndef LIFECYCLE_CHILD_ENVIRONMENT_H
#define LIFECYCLE_CHILD_ENVIRONMENT_H

#include "lifecycle/program.h"

// How LD_PRELOAD names the agent.
enum agent_entry {
    AGENT_IS_ABSENT,
    AGENT_IS_OUT_OF_REACH, // from the child's root, directory, user or library path
    AGENT_BY_NAME,
    AGENT_BY_PATH,
};

// Starts as zeros, and keeps its memory from one use to the next.
struct environment_copy {
    char **list;
    size_t capacity;
};

// At start-up, before the host can change its environment.
void child_environment_init(void);
// NULL if LD_PRELOAD is not set.
const char *child_environment_preload_list(char *const *environment);
enum agent_entry child_environment_find_agent(char *const *environment, struct program *program);
bool child_environment_joins_run(char *const *environment);
// Other libraries stay in LD_PRELOAD, and without any the variable goes. False if out of memory.
bool child_environment_remove_agent(char *const *environment, struct environment_copy *ret);

#endif

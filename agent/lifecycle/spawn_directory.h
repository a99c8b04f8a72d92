// Works out in which directory the child of a posix_spawn() will look for its program.
// Signal-safe.
#ifndef LIFECYCLE_SPAWN_DIRECTORY_H
#define LIFECYCLE_SPAWN_DIRECTORY_H

#include <spawn.h>
#include <stddef.h>

// The caller's name for that directory; empty if it is the caller's own. `actions` may be NULL.
void spawn_directory(const posix_spawn_file_actions_t *actions, char *ret, size_t size);

#endif

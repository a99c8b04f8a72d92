// Reads and sets environment variables. It goes to `environ` itself, because shells replace
// getenv() and setenv() with their own.
#ifndef LIFECYCLE_VARIABLES_H
#define LIFECYCLE_VARIABLES_H

// Signal-safe. NULL if it is not set.
const char *variable_value(const char *name);
// Normal context, at start-up. `entry` is "NAME=value", and must last.
void variable_put(const char *name, char *entry);

#endif

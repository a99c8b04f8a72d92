// Finds the file that an exec will run, as libc and the kernel would, and says what keeps the agent
// out of it. Signal-safe. It opens regular files only, under the lowest free number.
#ifndef LIFECYCLE_PROGRAM_H
#define LIFECYCLE_PROGRAM_H

#include "format/records.h"
#include "lifecycle/launch.h"
#include "lifecycle/linkage.h"

#include <limits.h>

enum program_fate {
    PROGRAM_IS_MISSING, // or may not be executed
    PROGRAM_HAS_UNKNOWN_FORMAT,
    PROGRAM_RUNS,
};

struct program {
    enum program_fate fate;
    enum launch_obstacle obstacle; // 0 if the file has none
    bool lacks_descriptor;         // so the file could not be read
    bool blames_interpreter;
    struct file_window window;
    char loader[FILE_WINDOW_SIZE];
    char directory[PATH_MAX]; // where the child will work, if that is not where the caller does
    char path[PATH_MAX];      // the program, or a script's interpreter if that has the obstacle
    char scratch[PATH_MAX];
};

void program_examine(const struct launch_request *request, struct program *ret);
// The caller's name for what the child will call `path`, in `scratch`. Empty if it is too long.
const char *program_resolve(struct program *program, const char *path, size_t length);
// `path` as a reader will know it: absolute, and without descriptor numbers. In `scratch`.
const char *program_full_path(struct program *program);

#endif

// Finds the dump that the agent wrote of a command, which need not be where it was asked to go.
#ifndef LAUNCH_WRITTEN_H
#define LAUNCH_WRITTEN_H

#include "launch/child.h"

#include <stdbool.h>

struct written_dump {
    char *name;       // that stands for the whole run; NULL if none was found
    char *first_path; // the first process's file, or the root of its rotated files
    bool has_command; // the run began in the command's own process
};

// `output` is the setting's value. A run that another process began since the command started is
// taken if there is no better one.
struct written_dump written_dump_find(const char *output, const struct child *child);
void written_dump_free(struct written_dump *dump);
// Whether the file is of a run that began since the command started.
bool is_written_since(const char *path, const struct child *child);

#endif

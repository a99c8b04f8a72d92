// A result file that appears whole or not at all: it is written beside its place and renamed. What
// cannot be replaced that way (stdout, a pipe, a device) is written directly.
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    const char *name; // for messages
    char *final_path, *temporary_path;
};

// NULL and "-" mean stdout. A replaced file keeps its permissions, and a symbolic link its target.
// The temporary file is removed even if the command is interrupted. One may be open at a time.
bool output_open(struct output *output, const char *path, struct error *err);
// Each ends the output. Committing reports any write that failed, and then discards.
bool output_commit(struct output *output, struct error *err);
void output_discard(struct output *output);

#endif

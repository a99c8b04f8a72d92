// What a command of `sampler` is. Each has a file here and a row in commands.c.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/error.h"

#include <stdio.h>

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_GATE_EXCEEDED = 3,
};

struct command {
    const char *name;
    const char *operands;    // for the usage line, such as "FUNC [FILE...]"
    const char *summary;     // one line, without a full stop
    const char *description; // more for --help, in lines of at most 80 columns; may be NULL
    // argv[0] is the command's name. Returns the exit status. main() flushes and checks stdout.
    int (*run)(const struct command *command, int argc, char **argv);
};

// Each prints the message and returns the status to exit with.
int command_fail(const struct error *err);
int command_misused(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

#endif

// The table of commands, and the `help` command that lists it.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

// NULL, after a message that names the nearest match, if there is no such command.
const struct command *command_find(const char *name);

// The usage line and the list of commands.
void print_overview(FILE *out);

#endif

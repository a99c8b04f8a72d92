// The options by which `record` and `top` take running processes.
#ifndef CLI_ATTACH_OPTIONS_H
#define CLI_ATTACH_OPTIONS_H

#include "attach/session.h"
#include "cli/options.h"

// The target is a struct attach_options; array_free() its pids.
extern const struct option_spec attach_specs[];
option_parser option_pids; // struct pid_list

#define ATTACH_GROUP(options)                        \
    {                                                \
        "Running processes", attach_specs, (options) \
    }

// As options_parse(). The numbers that follow `-p PID` are pids too, as from `-p $(pidof nginx)`,
// and then there may be no other operand.
bool attach_options_parse(const struct command *command, int argc, char **argv,
                          const struct option_group *groups, struct command_line *line,
                          struct attach_options *options);

#endif

#include "cli/command.h"

#include "base/buffer.h"
#include "base/nearest.h"

#include <stdio.h>
#include <string.h>

// In the order of the help.
// clang-format off
#define EACH_COMMAND(X) \
    X(record) \
    \
    X(report) X(annotate) X(diff) \
    \
    X(export) \
    \
    X(info) X(dump) \
    \
    X(symbolize) X(pack) \
    \
    X(top) \
    \
    X(pause) X(resume) \
    \
    X(help)
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,

EACH_COMMAND(DECLARE)
const struct command *const commands[] = {EACH_COMMAND(LIST) NULL};

const struct command *command_find(const char *name)
{
    struct nearest nearest = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        nearest_consider(&nearest, (*command)->name);
    }
    if (nearest.best)
        print_message("unknown command '%s'; did you mean '%s'?", name, nearest.best);
    else
        print_message("unknown command '%s'; 'sampler help' lists them", name);
    return NULL;
}

int command_fail(const struct error *err)
{
    print_error(err);
    return STATUS_FAILED;
}

int command_misused(const struct command *command, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    print_message("%s", buffer_text(&message));
    fprintf(stderr, "Try 'sampler %s --help'.\n", command->name);
    buffer_free(&message);
    return STATUS_USAGE;
}

#include "cli/commands.h"

#include "base/nearest.h"
#include "cli/options.h"

#include <stdio.h>
#include <string.h>

// In the order of the help.
// clang-format off
#define EACH_COMMAND(X) \
    X(record) \
    \
    X(report) X(browse) X(annotate) X(diff) \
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
static const struct command *const commands[] = {EACH_COMMAND(LIST) NULL};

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

void print_overview(FILE *out)
{
    fputs("Usage: sampler COMMAND [OPTION...] [ARGUMENT...]\n\n"
          "A sampling profiler for Linux programs.\n\n"
          "'record' runs a program and writes its samples to a file, the dump. The other\n"
          "commands read that dump, which is sampler.data unless you name another.\n\n"
          "  It is slow      sampler record ./app; sampler report\n"
          "  It waits        sampler record -e wall ./app; sampler report --tree\n"
          "  It leaks        sampler record -e alloc ./app; sampler report -e live\n"
          "  It deadlocks    sampler record -e lock ./app; sampler report --by lock\n"
          "  Slow requests   sampler record -e wall ./app; sampler report --stalls\n"
          "  A slow build    sampler record make; sampler report --process-tree\n"
          "  It is running   sampler record -p PID --duration 10s; sampler report\n\n"
          "A service can also record itself, with LD_PRELOAD=libsampler.so.\n\n"
          "Commands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'sampler COMMAND --help' lists a command's options, and 'sampler --version' gives\n"
          "the version.\n",
          out);
}

static int run_help(const struct command *command, int argc, char **argv)
{
    struct command_line line = {.max_operands = 1};
    if (!options_parse(command, argc, argv, NULL, &line))
        return line.status;
    if (line.operand_count == 0) {
        print_overview(stdout);
        return STATUS_DONE;
    }
    const struct command *topic = command_find(line.operands[0]);
    char flag[] = "--help";
    char *arguments[] = {argv[0], flag, NULL};
    return topic ? topic->run(topic, 2, arguments) : STATUS_USAGE;
}

const struct command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "List the commands, or the options of one",
    .run = run_help,
};

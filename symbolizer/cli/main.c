#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// IDLE_SYMBOL of config/settings.h. With the agent exported in LD_PRELOAD, reading a dump must not
// replace it.
extern const char sampler_agent_stays_idle;
__attribute__((used, visibility("default"))) const char sampler_agent_stays_idle = 1;

static bool is_one_of(const char *argument, const char *short_form, const char *long_form)
{
    return strcmp(argument, short_form) == 0 || strcmp(argument, long_form) == 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (is_one_of(argv[0], "-V", "--version") || strcmp(argv[0], "version") == 0) {
        puts("sampler " SAMPLER_VERSION);
        return STATUS_DONE;
    }
    const struct command *command =
        command_find(is_one_of(argv[0], "-h", "--help") ? "help" : argv[0]);
    return command ? command->run(command, argc, argv) : STATUS_USAGE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc > 0 ? argc - 1 : 0, argv + 1);
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (written || status == STATUS_FAILED)
        return status;
    if (errno != EPIPE)
        print_message("cannot write standard output: %s", strerror(errno));
    return STATUS_FAILED;
}

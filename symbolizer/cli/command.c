#include "cli/command.h"

#include "base/buffer.h"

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

#include "base/terminal.h"

#include "config/values.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_is_capable(FILE *stream)
{
    const char *type = getenv("TERM");
    return isatty(fileno(stream)) && !(type && strcmp(type, "dumb") == 0);
}

bool terminal_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_is_capable(stream) && !(refusal && *refusal);
}

static struct winsize size_of(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size : (struct winsize){0};
}

static size_t extent(unsigned short measured, const char *variable, size_t fallback)
{
    const char *text = getenv(variable);
    uint64_t value;
    if (measured)
        return measured;
    return text && parse_count(text, &value) && value > 0 && value <= UINT16_MAX ? value : fallback;
}

size_t terminal_columns(FILE *stream, size_t fallback)
{
    return extent(size_of(stream).ws_col, "COLUMNS", fallback);
}

size_t terminal_rows(FILE *stream, size_t fallback)
{
    return extent(size_of(stream).ws_row, "LINES", fallback);
}

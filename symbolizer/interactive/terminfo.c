#include "interactive/terminfo.h"

#include <term.h>
#include <unistd.h>

static struct buffer *sink;

static const char *string_of(const char *capability)
{
    return cur_term ? tigetstr(capability) : NULL;
}

bool terminfo_load(void)
{
    int status;
    if (!cur_term && setupterm(NULL, STDOUT_FILENO, &status) != 0)
        setupterm("xterm", STDOUT_FILENO, &status);
    return string_of("cup") && string_of("el");
}

static int put_byte(int byte)
{
    buffer_append_char(sink, (char)byte);
    return byte;
}

static void append_padded(struct buffer *out, const char *sequence)
{
    sink = out;
    if (sequence)
        tputs(sequence, 1, put_byte);
    sink = NULL;
}

void terminfo_append(struct buffer *out, const char *capability)
{
    append_padded(out, string_of(capability));
}

void terminfo_append_move(struct buffer *out, unsigned row)
{
    append_padded(out, tiparm(string_of("cup"), (int)row, 0));
}

const char *terminfo_key(const char *capability)
{
    return string_of(capability);
}

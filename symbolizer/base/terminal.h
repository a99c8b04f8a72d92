// What a stream's terminal can show.
#ifndef BASE_TERMINAL_H
#define BASE_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

// A terminal that understands escape sequences.
bool terminal_is_capable(FILE *stream);
// The same, unless NO_COLOR is set.
bool terminal_wants_colour(FILE *stream);
// The terminal's size, else COLUMNS or LINES, else the fallback.
size_t terminal_columns(FILE *stream, size_t fallback);
size_t terminal_rows(FILE *stream, size_t fallback);

#endif

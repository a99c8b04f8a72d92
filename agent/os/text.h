// Formatting and number parsing without stdio or locales. Signal-safe.
#ifndef OS_TEXT_H
#define OS_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Knows %s, %.*s, %%, and %d, %lu and %lx with a one-digit zero padding, as in %06lu.
// Always terminates the text, and returns false if it had to cut it.
bool text_format(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool text_vformat(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
// Reads digits in base 10 or 16 and moves *text past them.
uint64_t text_number(const char **text, unsigned base);
// Moves *text past `prefix`, if it starts with it.
bool text_skip(const char **text, const char *prefix);
// Describes a negative errno.
const char *text_of_error(long error);

#endif

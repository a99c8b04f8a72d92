// Errors travel up to the command, which prints them. Warnings are printed where they arise.
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Owned by the caller, so that reporting cannot itself fail. Says what, where and why.
struct error {
    char message[1024];
};

// Formats the message and returns false, so that failing is one statement.
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
// The same, followed by ": " and the text of errno.
bool error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

// Each prints one line on stderr, after "sampler: ", with the text made safe for a terminal.
void print_message(const char *format, ...) PRINTF_LIKE(1);
void print_warning(const char *format, ...) PRINTF_LIKE(1);
void print_error(const struct error *err);
// As print_message(), but it does not disturb a command that draws the terminal itself.
void print_announcement(const char *format, ...) PRINTF_LIKE(1);

#endif

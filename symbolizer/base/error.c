#include "base/error.h"

#include "base/buffer.h"
#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(struct error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    size_t length = strlen(err->message);
    snprintf(err->message + length, sizeof err->message - length, ": %s", cause);
    return false;
}

__attribute__((format(printf, 2, 0))) static void print_line(const char *label, const char *format,
                                                             va_list arguments)
{
    struct buffer raw = {0}, line = {0};
    buffer_vprintf(&raw, format, arguments);
    buffer_printf(&line, "sampler: %s", label);
    text_append_safe(&line, buffer_text(&raw));
    progress_clear();
    fprintf(stderr, "%s\n", buffer_text(&line));
    buffer_free(&raw);
    buffer_free(&line);
}

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void print_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void print_error(const struct error *err)
{
    print_message("%s", err->message);
}

void print_announcement(const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (!progress_show_on_screen(buffer_text(&text)))
        print_message("%s", buffer_text(&text));
    buffer_free(&text);
}

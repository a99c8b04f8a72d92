#include "os/text.h"

#include "format/bytes.h"
#include "os/next.h"

static void put_number(struct writer *w, uint64_t number, unsigned base, unsigned width)
{
    uint8_t digits[20];
    unsigned count = 0;
    do {
        digits[count++] = (uint8_t) "0123456789abcdef"[number % base];
        number /= base;
    } while (number || count < width);
    while (count)
        writer_byte(w, digits[--count]);
}

static void put_text(struct writer *w, const char *text, size_t limit)
{
    for (size_t i = 0; i < limit && text[i]; i++)
        writer_byte(w, (uint8_t)text[i]);
}

bool text_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    struct writer w = {.data = (uint8_t *)buffer, .size = size - 1};
    while (*format) {
        if (!text_skip(&format, "%") || *format == '%') {
            writer_byte(&w, (uint8_t)*format++);
            continue;
        }
        unsigned width = (unsigned)(text_number(&format, 10) % 10);
        if (text_skip(&format, "s")) {
            put_text(&w, va_arg(arguments, const char *), SIZE_MAX);
        } else if (text_skip(&format, ".*s")) {
            size_t limit = (size_t)va_arg(arguments, int);
            put_text(&w, va_arg(arguments, const char *), limit);
        } else if (text_skip(&format, "d")) {
            int64_t number = va_arg(arguments, int);
            put_text(&w, "-", number < 0);
            put_number(&w, (uint64_t)(number < 0 ? -number : number), 10, width);
        } else if (text_skip(&format, "l")) {
            put_number(&w, va_arg(arguments, unsigned long), *format++ == 'x' ? 16 : 10, width);
        }
    }
    buffer[w.offset] = '\0';
    return !w.failed;
}

bool text_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool whole = text_vformat(buffer, size, format, arguments);
    va_end(arguments);
    return whole;
}

uint64_t text_number(const char **text, unsigned base)
{
    uint64_t number = 0;
    for (;; ++*text) {
        char c = **text;
        if (c >= '0' && c <= '9')
            number = number * base + (unsigned)(c - '0');
        else if (base == 16 && c >= 'a' && c <= 'f')
            number = number * base + (unsigned)(c - 'a' + 10);
        else
            return number;
    }
}

bool text_skip(const char **text, const char *prefix)
{
    const char *rest = *text;
    for (; *prefix; prefix++)
        if (*rest++ != *prefix)
            return false;
    *text = rest;
    return true;
}

const char *text_of_error(long error)
{
    const char *description = RECENT(strerrordesc_np) ? RECENT(strerrordesc_np)((int)-error) : NULL;
    return description ? description : "Unknown error";
}

// Growable bytes, always followed by a NUL. A zeroed buffer is empty.
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/memory.h"

#include <stdarg.h>

struct buffer {
    char *data; // NULL until something is appended
    size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
// Keeps the first `size` bytes, and the memory.
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

#endif

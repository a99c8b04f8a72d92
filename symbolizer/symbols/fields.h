// Appends the dump's primitives to a growing buffer.
#ifndef SYMBOLS_FIELDS_H
#define SYMBOLS_FIELDS_H

#include "base/buffer.h"
#include "format/bytes.h"

static inline struct bytes bytes_of_buffer(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer_text(buffer), buffer->size};
}

static inline void append_varint(struct buffer *out, uint64_t value)
{
    uint8_t encoded[VARINT_MAX_SIZE];
    struct writer w = {.data = encoded, .size = sizeof encoded};
    writer_varint(&w, value);
    buffer_append(out, encoded, w.offset);
}

// A length and that many bytes.
static inline void append_bytes(struct buffer *out, struct bytes bytes)
{
    append_varint(out, bytes.size);
    if (bytes.size)
        buffer_append(out, bytes.data, bytes.size);
}

#endif

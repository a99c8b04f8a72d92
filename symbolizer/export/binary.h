// Encodings for the binary formats: varints, protocol buffer fields, deflate and base64.
#ifndef EXPORT_BINARY_H
#define EXPORT_BINARY_H

#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>

void varint_append(struct buffer *out, uint64_t value);

// A 0 is left out, as it is the default.
void protobuf_number(struct buffer *out, unsigned field, uint64_t value);
// Moves `content` (a message, a string or packed numbers) into a field, and leaves it empty.
void protobuf_move(struct buffer *out, unsigned field, struct buffer *content);

enum deflate_wrapper {
    DEFLATE_ZLIB,
    DEFLATE_GZIP,
};

void deflate_append(struct buffer *out, const struct buffer *data, enum deflate_wrapper wrapper);
void base64_append(struct buffer *out, const struct buffer *data);

#endif

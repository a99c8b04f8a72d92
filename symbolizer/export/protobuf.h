// Varints, and the fields of protocol buffers.
#ifndef EXPORT_PROTOBUF_H
#define EXPORT_PROTOBUF_H

#include "base/buffer.h"

#include <stdint.h>

void varint_append(struct buffer *out, uint64_t value);

// A 0 is left out, as it is the default.
void protobuf_number(struct buffer *out, unsigned field, uint64_t value);
// Moves `content` (a message, a string or packed numbers) into a field, and leaves it empty.
void protobuf_move(struct buffer *out, unsigned field, struct buffer *content);

#endif

#include "export/protobuf.h"

#include "format/bytes.h"

enum {
    WIRE_VARINT = 0,
    WIRE_LENGTH = 2,
};

void varint_append(struct buffer *out, uint64_t value)
{
    uint8_t bytes[VARINT_MAX_SIZE];
    struct writer writer = {.data = bytes, .size = sizeof bytes};
    writer_varint(&writer, value);
    buffer_append(out, bytes, writer.offset);
}

void protobuf_number(struct buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    varint_append(out, field << 3 | WIRE_VARINT);
    varint_append(out, value);
}

void protobuf_move(struct buffer *out, unsigned field, struct buffer *content)
{
    varint_append(out, field << 3 | WIRE_LENGTH);
    varint_append(out, content->size);
    buffer_append(out, buffer_text(content), content->size);
    buffer_truncate(content, 0);
}

#include "export/binary.h"

#include "format/bytes.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    WIRE_VARINT = 0,
    WIRE_LENGTH = 2,
    // Twice as quick as the default level, for a few percent in size.
    DEFLATE_LEVEL = 3,
    DEFLATE_MEMORY_LEVEL = 8,
    DEFLATE_STEP = 1 << 16,
    GZIP_WINDOW_FLAG = 16,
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

void deflate_append(struct buffer *out, const struct buffer *data, enum deflate_wrapper wrapper)
{
    z_stream stream = {.next_in = (const Bytef *)buffer_text(data)};
    int window = MAX_WBITS + (wrapper == DEFLATE_GZIP ? GZIP_WINDOW_FLAG : 0);
    if (deflateInit2(&stream, DEFLATE_LEVEL, Z_DEFLATED, window, DEFLATE_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    for (int status = Z_OK; status == Z_OK;) {
        Bytef piece[DEFLATE_STEP];
        size_t left = data->size - stream.total_in;
        stream.avail_in = left < DEFLATE_STEP ? (uInt)left : DEFLATE_STEP;
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = deflate(&stream, left > DEFLATE_STEP ? Z_NO_FLUSH : Z_FINISH);
        buffer_append(out, piece, sizeof piece - stream.avail_out);
    }
    deflateEnd(&stream);
}

void base64_append(struct buffer *out, const struct buffer *data)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t start = 0; start < data->size; start += 3) {
        size_t count = data->size - start < 3 ? data->size - start : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(uint8_t)data->data[start + i] << (16 - 8 * i);
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        buffer_append(out, group, sizeof group);
    }
}

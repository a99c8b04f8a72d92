#include "export/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    // Twice as quick as the default level, for a few percent in size.
    DEFLATE_LEVEL = 3,
    DEFLATE_MEMORY_LEVEL = 8,
    DEFLATE_STEP = 1 << 16,
    GZIP_WINDOW_FLAG = 16,
};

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

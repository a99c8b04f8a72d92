// Compression in memory.
#ifndef EXPORT_DEFLATE_H
#define EXPORT_DEFLATE_H

#include "base/buffer.h"

enum deflate_wrapper {
    DEFLATE_ZLIB,
    DEFLATE_GZIP,
};

void deflate_append(struct buffer *out, const struct buffer *data, enum deflate_wrapper wrapper);

#endif

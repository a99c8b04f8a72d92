// Bytes as text, for embedding them in a page.
#ifndef EXPORT_HTML_BASE64_H
#define EXPORT_HTML_BASE64_H

#include "base/buffer.h"

void base64_append(struct buffer *out, const struct buffer *data);

#endif

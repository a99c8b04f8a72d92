#include "export/html/base64.h"

#include <stdint.h>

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

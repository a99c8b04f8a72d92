// Bounded reading and writing of the dump's primitives. Signal-safe.
// Failure is sticky and failed reads yield zero: handle a whole record, then check once.
#ifndef FORMAT_BYTES_H
#define FORMAT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    VARINT_MAX_SIZE = 10
};

// Borrowed bytes, not NUL-terminated.
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *data;
    size_t size, offset;
    bool failed;
};

struct writer {
    uint8_t *data;
    size_t size, offset;
    bool failed;
};

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){.data = bytes.data, .size = bytes.size};
}

static inline bool cursor_has_more(const struct cursor *c)
{
    return !c->failed && c->offset < c->size;
}

static inline struct bytes cursor_take(struct cursor *c, uint64_t count)
{
    if (c->failed || count > c->size - c->offset) {
        c->failed = true;
        return (struct bytes){c->data, 0};
    }
    struct bytes taken = {c->data + c->offset, count};
    c->offset += count;
    return taken;
}

static inline uint64_t cursor_varint(struct cursor *c)
{
    uint64_t value = 0;
    if (cursor_has_more(c) && c->data[c->offset] < 0x80)
        return c->data[c->offset++];
    // Longer lengths are too mixed to predict, so up to four bytes are read without a branch.
    if (__builtin_expect(!c->failed && c->size - c->offset >= 4, 1)) {
        const uint8_t *at = c->data + c->offset;
        uint32_t word =
            at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
        uint32_t ends = ~word & 0x80808080;
        if (__builtin_expect(ends != 0, 1)) {
            word &= ends ^ (ends - 1);
            c->offset += (unsigned)__builtin_ctz(ends) / 8 + 1;
            word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
            return (word & 0x3fff) | (word & 0x3fff0000) >> 2;
        }
    }
    for (unsigned shift = 0; shift < 64 && cursor_has_more(c); shift += 7) {
        uint8_t byte = c->data[c->offset++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    c->failed = true;
    return 0;
}

// A length and that many bytes.
static inline struct bytes cursor_bytes(struct cursor *c)
{
    return cursor_take(c, cursor_varint(c));
}

// A little-endian integer of `width` bytes.
static inline uint64_t cursor_fixed(struct cursor *c, size_t width)
{
    struct bytes taken = cursor_take(c, width);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.size; i++)
        value |= (uint64_t)taken.data[i] << (8 * i);
    return value;
}

static inline void writer_byte(struct writer *w, uint8_t byte)
{
    if (w->offset < w->size)
        w->data[w->offset++] = byte;
    else
        w->failed = true;
}

static inline void writer_append(struct writer *w, struct bytes bytes)
{
    if (bytes.size > w->size - w->offset) {
        w->failed = true;
    } else if (bytes.size) {
        memcpy(w->data + w->offset, bytes.data, bytes.size);
        w->offset += bytes.size;
    }
}

static inline void writer_varint(struct writer *w, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        writer_byte(w, (uint8_t)(value | 0x80));
    writer_byte(w, (uint8_t)value);
}

static inline void writer_bytes(struct writer *w, struct bytes bytes)
{
    writer_varint(w, bytes.size);
    writer_append(w, bytes);
}

static inline void writer_fixed(struct writer *w, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        writer_byte(w, (uint8_t)(value >> (8 * i)));
}

static inline size_t varint_size(uint64_t value)
{
    size_t size = 1;
    for (; value >= 0x80; value >>= 7)
        size++;
    return size;
}

// Maps a difference that wrapped below zero to a small number, and back.
static inline uint64_t zigzag_encode(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t zigzag_decode(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}

#endif

// Names come from the profiled program and may hold anything. These keep them plain text.
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>

#define UTF8_INVALID UINT32_MAX

// Borrowed texts, for the macros of base/array.h.
struct text_list {
    const char **items;
    size_t count, capacity;
};

// Decodes the character at *text, which must not be the NUL, and steps past it. A byte that begins
// no well-formed character gives UTF8_INVALID and a step of one.
uint32_t utf8_next(const char **text);
// Control characters, line separators, changes of writing direction, and UTF8_INVALID.
bool character_is_unsafe(uint32_t character);

// "Safe" text is valid UTF-8 on one line: each byte of an unsafe character is written as \xNN.
void text_append_safe(struct buffer *out, const char *text);
void text_print_safe(FILE *out, const char *text);
// The terminal columns that the safe form takes.
size_t text_width(const char *text);
// The safe form in at most `columns`, with ".." for the part left out. Returns the columns used.
size_t text_append_fitted(struct buffer *out, const char *text, size_t columns);
// The same, but keeps the end, as suits a path.
size_t text_append_fitted_end(struct buffer *out, const char *text, size_t columns);
// The safe form of as many words as fit `columns`, or of the start of one that is longer, but at
// least one character. Returns the rest, past any spaces.
const char *text_append_line(struct buffer *out, const char *text, size_t columns);
// The safe form, broken at spaces into lines of `columns`, for a cursor that stands at `indent`.
// Later lines are indented as much, and the last ends with a newline. Returns their number.
size_t text_print_wrapped(FILE *out, const char *text, size_t indent, size_t columns);

// "a, b or c" for the conjunction "or".
void text_append_series(struct buffer *out, const char *const *texts, size_t count,
                        const char *conjunction);
void text_append_hex(struct buffer *out, const void *data, size_t size);
// `patterns` ends with NULL. They are a shell's, with the extended forms such as @(a|b).
bool text_matches_any(const char *const *patterns, const char *text);
// Whether a byte can be part of an identifier.
bool byte_is_in_word(char c);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

#endif

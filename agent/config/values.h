// Reads values as people type them: any letter case, spaces around, fractions and units.
// Each returns false, with *ret unchanged, for anything else. The locale plays no part.
#ifndef CONFIG_VALUES_H
#define CONFIG_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct keyword {
    const char *text;
    uint64_t value;
};

// Moves *text past its leading spaces, and returns its length without the trailing ones.
size_t value_trim(const char **text);
bool value_is_blank(const char *text);
// `keywords` is in lower case and ends with a NULL text.
bool parse_keyword(const char *text, const struct keyword *keywords, uint64_t *ret);
// A list separated by commas or spaces; the keywords' values are or-ed together.
bool parse_keyword_list(const char *text, const struct keyword *keywords, uint64_t *ret);
bool parse_switch(const char *text, uint64_t *ret);
bool parse_count(const char *text, uint64_t *ret);
bool parse_hertz(const char *text, uint64_t *ret);
// Bytes. K, M and G are powers of 1024.
bool parse_size(const char *text, uint64_t *ret);
// Nanoseconds. A bare number is seconds.
bool parse_duration(const char *text, uint64_t *ret);

// Edits between two names, ignoring case; a swap of neighbours is one. SIZE_MAX past 63 characters.
size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length);

#endif

#include "config/values.h"

#include <string.h>

#define SECOND 1000000000ULL

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static const char *skip_spaces(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

size_t value_trim(const char **text)
{
    *text = skip_spaces(*text);
    size_t length = strlen(*text);
    while (length && is_space((*text)[length - 1]))
        length--;
    return length;
}

bool value_is_blank(const char *text)
{
    return *skip_spaces(text) == '\0';
}

static const struct keyword *find_keyword(const char *word, size_t length,
                                          const struct keyword *keywords)
{
    for (; keywords->text; keywords++) {
        size_t same = 0;
        while (same < length && lower(word[same]) == keywords->text[same])
            same++;
        if (same == length && keywords->text[length] == '\0')
            return keywords;
    }
    return NULL;
}

bool parse_keyword(const char *text, const struct keyword *keywords, uint64_t *ret)
{
    size_t length = value_trim(&text);
    const struct keyword *found = find_keyword(text, length, keywords);
    if (found)
        *ret = found->value;
    return found;
}

bool parse_keyword_list(const char *text, const struct keyword *keywords, uint64_t *ret)
{
    uint64_t all = 0;
    while (*text) {
        size_t length = 0;
        while (text[length] && text[length] != ',' && !is_space(text[length]))
            length++;
        const struct keyword *found = find_keyword(text, length, keywords);
        if (length && !found)
            return false;
        all |= length ? found->value : 0;
        text += length ? length : 1;
    }
    if (all)
        *ret = all;
    return all;
}

// A decimal number times one of `units`. The product must be whole, unless it may be `rounded`.
static bool parse_scaled(const char *text, const struct keyword *units, bool rounded, uint64_t *ret)
{
    uint64_t digits = 0, divisor = 1, unit;
    bool any_digit = false, in_fraction = false;
    for (text = skip_spaces(text); is_digit(*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        if (__builtin_mul_overflow(digits, 10, &digits) ||
            __builtin_add_overflow(digits, *text - '0', &digits) ||
            (in_fraction && __builtin_mul_overflow(divisor, 10, &divisor)))
            return false;
        any_digit = true;
    }
    if (!any_digit || !parse_keyword(text, units, &unit) ||
        __builtin_mul_overflow(digits, unit, &digits) || (!rounded && digits % divisor))
        return false;
    *ret = digits / divisor;
    return true;
}

bool parse_switch(const char *text, uint64_t *ret)
{
    static const struct keyword words[] = {
        {"1", 1},  {"yes", 1}, {"y", 1},   {"on", 1},    {"true", 1}, {"0", 0},
        {"no", 0}, {"n", 0},   {"off", 0}, {"false", 0}, {0},
    };
    return parse_keyword(text, words, ret);
}

bool parse_count(const char *text, uint64_t *ret)
{
    static const struct keyword units[] = {{"", 1}, {0}};
    return parse_scaled(text, units, false, ret);
}

bool parse_hertz(const char *text, uint64_t *ret)
{
    static const struct keyword units[] = {{"", 1}, {"hz", 1}, {"k", 1000}, {"khz", 1000}, {0}};
    return parse_scaled(text, units, false, ret);
}

bool parse_size(const char *text, uint64_t *ret)
{
    static const struct keyword units[] = {
        {"", 1},          {"b", 1},        {"k", 1 << 10},   {"kb", 1 << 10},
        {"kib", 1 << 10}, {"m", 1 << 20},  {"mb", 1 << 20},  {"mib", 1 << 20},
        {"g", 1 << 30},   {"gb", 1 << 30}, {"gib", 1 << 30}, {0},
    };
    return parse_scaled(text, units, true, ret);
}

bool parse_duration(const char *text, uint64_t *ret)
{
    static const struct keyword units[] = {
        {"ns", 1},
        {"us", 1000},
        {"ms", 1000000},
        {"", SECOND},
        {"s", SECOND},
        {"sec", SECOND},
        {"m", 60 * SECOND},
        {"min", 60 * SECOND},
        {"h", 3600 * SECOND},
        {"d", 86400 * SECOND},
        {0},
    };
    return parse_scaled(text, units, true, ret);
}

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned rows[3][64] = {{0}};
    if (a_length > 63 || b_length > 63)
        return SIZE_MAX;
    for (unsigned j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (unsigned i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (unsigned j = 1; j <= b_length; j++) {
            unsigned replaced = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
                lower(a[i - 2]) == lower(b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

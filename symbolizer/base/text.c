#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS ".."

enum {
    ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1,
    NARROWEST_WRAP = 10,
    ESCAPE_WIDTH = 4, // \xNN
};

uint32_t utf8_next(const char **text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return UTF8_INVALID;
    unsigned following = 1U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t character = bytes[0] & (0x3fU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest[following] || character > 0x10ffff || is_surrogate)
        return UTF8_INVALID;
    *text += following;
    return character;
}

bool character_is_unsafe(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff || c == UTF8_INVALID;
}

static void append_safe_range(struct buffer *out, const char *text, const char *end)
{
    const char *plain = text;
    while (text < end) {
        while (text < end - 1 && *text >= ' ' && *text <= '~')
            text++;
        const char *start = text;
        if (!character_is_unsafe(utf8_next(&text)))
            continue;
        buffer_append(out, plain, (size_t)(start - plain));
        for (plain = start; plain < text; plain++)
            buffer_printf(out, "\\x%02x", (uint8_t)*plain);
    }
    buffer_append(out, plain, (size_t)(end - plain));
}

void text_append_safe(struct buffer *out, const char *text)
{
    append_safe_range(out, text, text + strlen(text));
}

void text_print_safe(FILE *out, const char *text)
{
    struct buffer safe = {0};
    text_append_safe(&safe, text);
    fputs(buffer_text(&safe), out);
    buffer_free(&safe);
}

// The process stays in the C locale, so that numbers and regular expressions do not vary.
static size_t width_beyond_ascii(uint32_t character)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

static size_t next_width(const char **text)
{
    const char *start = *text;
    uint32_t character = utf8_next(text);
    if (character_is_unsafe(character))
        return ESCAPE_WIDTH * (size_t)(*text - start);
    return character < 0x80 ? 1 : width_beyond_ascii(character);
}

static size_t range_width(const char *text, const char *end)
{
    size_t width = 0;
    while (text < end)
        width += next_width(&text);
    return width;
}

size_t text_width(const char *text)
{
    return range_width(text, text + strlen(text));
}

size_t text_append_fitted(struct buffer *out, const char *text, size_t columns)
{
    size_t width = text_width(text);
    if (width <= columns) {
        text_append_safe(out, text);
        return width;
    }
    size_t dots = columns < ELLIPSIS_WIDTH ? columns : ELLIPSIS_WIDTH, used = dots;
    const char *end = text;
    for (const char *next = text; (width = next_width(&next)) <= columns - used; end = next)
        used += width;
    append_safe_range(out, text, end);
    buffer_append(out, ELLIPSIS, dots);
    return used;
}

size_t text_append_fitted_end(struct buffer *out, const char *text, size_t columns)
{
    size_t width = text_width(text), dots = 0;
    if (width > columns)
        dots = columns < ELLIPSIS_WIDTH ? columns : ELLIPSIS_WIDTH;
    while (width + dots > columns)
        width -= next_width(&text);
    buffer_append(out, ELLIPSIS, dots);
    text_append_safe(out, text);
    return width + dots;
}

// Where the first line ends: after its last whole word, or within a word that fills it alone.
static const char *line_end(const char *text, size_t columns)
{
    const char *end = text, *word_end = NULL;
    for (size_t width = 0; *end;) {
        const char *next = end;
        if (*end == ' ' && end > text && end[-1] != ' ')
            word_end = end;
        width += next_width(&next);
        if (width > columns && end > text)
            return word_end ? word_end : end;
        end = next;
    }
    return end;
}

const char *text_append_line(struct buffer *out, const char *text, size_t columns)
{
    const char *end = line_end(text, columns);
    append_safe_range(out, text, end);
    return end + strspn(end, " ");
}

size_t text_print_wrapped(FILE *out, const char *text, size_t indent, size_t columns)
{
    struct buffer lines = {0};
    size_t room = columns > indent + NARROWEST_WRAP ? columns - indent : NARROWEST_WRAP, count = 1;
    for (; *(text = text_append_line(&lines, text, room)); count++)
        buffer_printf(&lines, "\n%*s", (int)indent, "");
    fprintf(out, "%s\n", buffer_text(&lines));
    buffer_free(&lines);
    return count;
}

void text_append_series(struct buffer *out, const char *const *texts, size_t count,
                        const char *conjunction)
{
    for (size_t i = 0; i < count; i++) {
        if (i && i + 1 == count)
            buffer_printf(out, " %s ", conjunction);
        else if (i)
            buffer_append_text(out, ", ");
        buffer_append_text(out, texts[i]);
    }
}

void text_append_hex(struct buffer *out, const void *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const uint8_t *byte = data; size; byte++, size--) {
        buffer_append_char(out, digits[*byte >> 4]);
        buffer_append_char(out, digits[*byte & 0xf]);
    }
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

bool byte_is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

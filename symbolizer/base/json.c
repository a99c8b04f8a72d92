#include "base/json.h"

#include "base/text.h"

#include <math.h>

static void put_escaped(FILE *out, uint32_t character, uint8_t first_byte)
{
    if (character == UTF8_INVALID)
        fprintf(out, "\\\\x%02x", first_byte);
    else if (character == '"' || character == '\\')
        fprintf(out, "\\%c", first_byte);
    else
        fprintf(out, "\\u%04x", character);
}

// In a script, "<" is markup only before "/" or "!", so C++ names stay readable.
static bool needs_escape(uint32_t character, char next)
{
    return character == '"' || character == '\\' ||
           (character == '<' && (next == '/' || next == '!')) || character_is_unsafe(character);
}

static void put_string(FILE *out, const char *text)
{
    const char *plain = text;
    putc_unlocked('"', out);
    while (*text) {
        if (*text > '\\' && *text < 0x7f) {
            text++;
            continue;
        }
        const char *start = text;
        uint32_t character = utf8_next(&text);
        if (needs_escape(character, *text)) {
            fwrite_unlocked(plain, 1, (size_t)(start - plain), out);
            put_escaped(out, character, (uint8_t)*start);
            plain = text;
        }
    }
    fwrite_unlocked(plain, 1, (size_t)(text - plain), out);
    putc_unlocked('"', out);
}

static void put_digits(FILE *out, uint64_t value, unsigned base)
{
    char digits[20], *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    fwrite_unlocked(first, 1, (size_t)(digits + sizeof digits - first), out);
}

static void break_line(const struct json *json)
{
    if (json->pretty)
        fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
}

static void begin_value(struct json *json, const char *key)
{
    if (json->depth) {
        if (json->has_value)
            putc_unlocked(',', json->out);
        break_line(json);
    }
    json->has_value = true;
    if (key) {
        put_string(json->out, key);
        putc_unlocked(':', json->out);
        if (json->pretty)
            putc_unlocked(' ', json->out);
    }
}

static void open_scope(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc_unlocked(bracket, json->out);
    json->depth++;
    json->has_value = false;
}

static void close_scope(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_value)
        break_line(json);
    putc_unlocked(bracket, json->out);
    json->has_value = true;
    if (json->depth == 0)
        putc_unlocked('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
    open_scope(json, key, '{');
}

void json_end_object(struct json *json)
{
    close_scope(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    open_scope(json, key, '[');
}

void json_end_array(struct json *json)
{
    close_scope(json, ']');
}

void json_string(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (!text) {
        fputs_unlocked("null", json->out);
        return;
    }
    struct buffer safe = {0};
    if (json->is_for_people)
        text_append_safe(&safe, text);
    put_string(json->out, json->is_for_people ? buffer_text(&safe) : text);
    buffer_free(&safe);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    put_digits(json->out, value, 10);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    if (value < 0)
        putc_unlocked('-', json->out);
    put_digits(json->out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 10);
}

void json_double(struct json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    fprintf(json->out, "%.15g", value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs_unlocked(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
    json_string(json, key, NULL);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fputs_unlocked("\"0x", json->out);
    put_digits(json->out, value, 16);
    putc_unlocked('"', json->out);
}

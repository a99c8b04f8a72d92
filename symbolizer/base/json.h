// Writes JSON, placing the commas. Whatever bytes a string holds, the output is valid UTF-8 that is
// safe on a terminal and inside an HTML <script>. Write errors stay in the stream, for ferror().
//
//     struct json json = {.out = stdout};
//     json_begin_object(&json, NULL);
//     json_uint(&json, "samples", 3);
//     json_end_object(&json);
//
// `key` names the value inside an object, and is NULL elsewhere. A newline follows each outermost
// object or array.
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    bool pretty;        // one value a line, indented
    bool is_for_people; // strings are in the safe form of base/text.h, as a terminal shows them
    unsigned depth;
    bool has_value; // the innermost open object or array
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

// NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN.
void json_string(struct json *json, const char *key, const char *text);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_int(struct json *json, const char *key, int64_t value);
// Infinities and NaN give null.
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
// The string "0x...", since many readers round numbers to 53 bits.
void json_hex(struct json *json, const char *key, uint64_t value);

#endif

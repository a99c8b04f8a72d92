#include "format/records.h"

// A body is a count of numbers, those numbers, then byte strings to its end. Each record's struct
// lists its fields in that order, which lets one codec serve them all.
struct layout {
    size_t numbers, strings;
};

#define NUMBERS_ONLY(type)                        \
    {                                             \
        sizeof(struct type) / sizeof(uint64_t), 0 \
    }
#define STRINGS_FROM(type, field)                                                       \
    {                                                                                   \
        offsetof(struct type, field) / sizeof(uint64_t),                                \
            (sizeof(struct type) - offsetof(struct type, field)) / sizeof(struct bytes) \
    }

static const struct layout layouts[] = {
    [RECORD_PROCESS] = STRINGS_FROM(process_record, executable),
    [RECORD_MODULE] = STRINGS_FROM(module_record, build_id),
    [RECORD_THREAD] = STRINGS_FROM(thread_record, name),
    [RECORD_NAME] = STRINGS_FROM(name_record, text),
    [RECORD_STATUS] = NUMBERS_ONLY(status_record),
    [RECORD_UNCOVERED] = NUMBERS_ONLY(uncovered_record),
    [RECORD_WARNING] = STRINGS_FROM(warning_record, text),
    [RECORD_END] = NUMBERS_ONLY(end_record),
    [RECORD_LAUNCH] = STRINGS_FROM(launch_record, path),
    [RECORD_COMMAND] = NUMBERS_ONLY(command_record),
    [RECORD_INTERPRETER] = STRINGS_FROM(interpreter_record, language),
    [RECORD_SOURCE_TEXT] = STRINGS_FROM(name_record, text),
    [RECORD_SOURCE_LINE] = NUMBERS_ONLY(source_line_record),
};

static const struct layout *layout_of(uint64_t type)
{
    bool known = type >= RECORD_PROCESS && type < sizeof layouts / sizeof *layouts;
    return known ? &layouts[type] : NULL;
}

static size_t number_offset(size_t index)
{
    return offsetof(struct record, body) + index * sizeof(uint64_t);
}

static size_t string_offset(const struct layout *layout, size_t index)
{
    return number_offset(layout->numbers) + index * sizeof(struct bytes);
}

static uint64_t number_at(const struct record *record, size_t index)
{
    uint64_t number;
    memcpy(&number, (const char *)record + number_offset(index), sizeof number);
    return number;
}

static struct bytes string_at(const struct record *record, const struct layout *layout,
                              size_t index)
{
    struct bytes string;
    memcpy(&string, (const char *)record + string_offset(layout, index), sizeof string);
    return string;
}

static size_t body_size(const struct record *record)
{
    const struct layout *layout = layout_of(record->type);
    if (!layout)
        return record->body.size;
    size_t size = varint_size(layout->numbers);
    for (size_t i = 0; i < layout->numbers; i++)
        size += varint_size(number_at(record, i));
    for (size_t i = 0; i < layout->strings; i++) {
        size_t length = string_at(record, layout, i).size;
        size += varint_size(length) + length;
    }
    return size;
}

size_t record_size(const struct record *record)
{
    size_t size = body_size(record);
    return varint_size(record->type) + varint_size(size) + size;
}

void record_encode(struct writer *w, const struct record *record)
{
    const struct layout *layout = layout_of(record->type);
    writer_varint(w, record->type);
    writer_varint(w, body_size(record));
    if (!layout) {
        writer_append(w, record->body);
        return;
    }
    writer_varint(w, layout->numbers);
    for (size_t i = 0; i < layout->numbers; i++)
        writer_varint(w, number_at(record, i));
    for (size_t i = 0; i < layout->strings; i++)
        writer_bytes(w, string_at(record, layout, i));
}

static bool decode_fields(struct cursor body, const struct layout *layout, struct record *ret)
{
    uint64_t numbers = cursor_varint(&body);
    for (uint64_t i = 0; i < numbers && !body.failed; i++) {
        uint64_t number = cursor_varint(&body);
        if (i < layout->numbers)
            memcpy((char *)ret + number_offset(i), &number, sizeof number);
    }
    for (size_t i = 0; i < layout->strings; i++) {
        struct bytes string = cursor_has_more(&body) ? cursor_bytes(&body) : cursor_take(&body, 0);
        memcpy((char *)ret + string_offset(layout, i), &string, sizeof string);
    }
    return !body.failed;
}

bool record_decode(struct cursor *payload, struct record *ret)
{
    if (!cursor_has_more(payload))
        return false;
    memset(ret, 0, sizeof *ret);
    ret->type = cursor_varint(payload);
    struct bytes body = cursor_bytes(payload);
    const struct layout *layout = layout_of(ret->type);
    if (!layout)
        ret->body = body;
    else if (!decode_fields(cursor_over(body), layout, ret))
        payload->failed = true;
    return !payload->failed;
}

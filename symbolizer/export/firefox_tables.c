#include "export/firefox_tables.h"

#define NONE UINT32_MAX

enum {
    RESOURCE_OF_LIBRARY = 1
};

// Keys of interners, whose fields are written as columns. NONE is written as null.
struct table_frame {
    uint32_t function, line, category, inline_depth;
};

struct table_function {
    uint32_t name, file, line, resource;
};

void firefox_tables_init(struct firefox_tables *tables, const struct profile *profile)
{
    *tables = (struct firefox_tables){.profile = profile};
    stack_tree_init(&tables->stacks);
}

// The viewer has a frame's file only from its function, so a line of another file is left out.
static uint32_t add_frame(struct firefox_tables *tables, const struct profile_frame *frame,
                          uint32_t inline_depth)
{
    const struct profile_function *function = &tables->profile->functions.items[frame->function];
    const char *file = *function->file ? function->file : frame->file;
    struct table_function owner = {
        .name = intern_text(&tables->strings, function->label),
        .file = *file ? intern_text(&tables->strings, file) : NONE,
        .line = function->line ? function->line : NONE,
        .resource = function->module,
    };
    struct table_frame key = {
        .function = intern(&tables->functions, &owner, sizeof owner),
        .line = frame->line && frame->file == file ? frame->line : NONE,
        .category = function->is_synthetic ? CATEGORY_OTHER
                    : function->is_mine    ? CATEGORY_MINE
                                           : CATEGORY_LIBRARY,
        .inline_depth = inline_depth,
    };
    return intern(&tables->frames, &key, sizeof key);
}

uint32_t firefox_stack(struct firefox_tables *tables, uint32_t stack)
{
    const struct profile *profile = tables->profile;
    for (; stack && !map_find(&tables->known_stacks, stack, 0);
         stack = profile->stacks.items[stack].caller)
        array_push(&tables->pending, stack);
    uint32_t node = stack ? (uint32_t)*map_find(&tables->known_stacks, stack, 0) : 0;
    while (tables->pending.count) {
        stack = tables->pending.items[--tables->pending.count];
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t depth = 0; depth < location->frame_count; depth++)
            node = stack_tree_child(
                &tables->stacks, node,
                add_frame(tables, &location->frames[location->frame_count - 1 - depth], depth));
        *map_at(&tables->known_stacks, stack, 0) = node;
    }
    return node - 1;
}

void firefox_write_filled(struct json *json, const char *key, size_t count, int64_t value)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_int(json, NULL, value);
    json_end_array(json);
}

void firefox_write_nulls(struct json *json, const char *key, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_null(json, NULL);
    json_end_array(json);
}

static void write_index(struct json *json, uint32_t index)
{
    if (index == NONE)
        json_null(json, NULL);
    else
        json_uint(json, NULL, index);
}

static void write_field(struct json *json, const char *key, const struct interner *rows,
                        size_t offset)
{
    json_begin_array(json, key);
    for (uint32_t i = 0; i < rows->keys.count; i++)
        write_index(json, *(const uint32_t *)(const void *)(interner_text(rows, i) + offset));
    json_end_array(json);
}

static void write_stacks(const struct stack_tree *stacks, struct json *json)
{
    json_begin_object(json, "stackTable");
    json_uint(json, "length", stacks->nodes.count - 1);
    json_begin_array(json, "frame");
    for (size_t i = 1; i < stacks->nodes.count; i++)
        json_uint(json, NULL, stacks->nodes.items[i].frame);
    json_end_array(json);
    json_begin_array(json, "prefix");
    for (size_t i = 1; i < stacks->nodes.count; i++)
        write_index(json, stacks->nodes.items[i].caller - 1);
    json_end_array(json);
    json_end_object(json);
}

static void write_frames(const struct interner *frames, struct json *json)
{
    size_t count = frames->keys.count;
    json_begin_object(json, "frameTable");
    json_uint(json, "length", count);
    write_field(json, "func", frames, offsetof(struct table_frame, function));
    write_field(json, "line", frames, offsetof(struct table_frame, line));
    write_field(json, "category", frames, offsetof(struct table_frame, category));
    write_field(json, "inlineDepth", frames, offsetof(struct table_frame, inline_depth));
    firefox_write_filled(json, "address", count, -1);
    firefox_write_filled(json, "subcategory", count, 0);
    firefox_write_filled(json, "innerWindowID", count, 0);
    firefox_write_nulls(json, "nativeSymbol", count);
    firefox_write_nulls(json, "column", count);
    json_end_object(json);
}

static void write_functions(const struct interner *functions, struct json *json)
{
    static const char *const unset[] = {"isJS", "relevantForJS"};
    json_begin_object(json, "funcTable");
    json_uint(json, "length", functions->keys.count);
    write_field(json, "name", functions, offsetof(struct table_function, name));
    write_field(json, "fileName", functions, offsetof(struct table_function, file));
    write_field(json, "lineNumber", functions, offsetof(struct table_function, line));
    write_field(json, "resource", functions, offsetof(struct table_function, resource));
    firefox_write_nulls(json, "columnNumber", functions->keys.count);
    for (size_t i = 0; i < COUNT_OF(unset); i++) {
        json_begin_array(json, unset[i]);
        for (size_t k = 0; k < functions->keys.count; k++)
            json_bool(json, NULL, false);
        json_end_array(json);
    }
    json_end_object(json);
}

// A resource and a library have their module's number.
static void write_resources(struct firefox_tables *tables, struct json *json)
{
    size_t count = tables->profile->modules.count;
    json_begin_object(json, "resourceTable");
    json_uint(json, "length", count);
    json_begin_array(json, "name");
    for (size_t i = 0; i < count; i++)
        json_uint(json, NULL,
                  intern_text(&tables->strings, tables->profile->modules.items[i].name));
    json_end_array(json);
    json_begin_array(json, "lib");
    for (size_t i = 0; i < count; i++)
        json_uint(json, NULL, i);
    json_end_array(json);
    firefox_write_nulls(json, "host", count);
    firefox_write_filled(json, "type", count, RESOURCE_OF_LIBRARY);
    json_end_object(json);
}

void firefox_tables_write(struct firefox_tables *tables, struct json *json)
{
    static const char *const symbol_columns[] = {"libIndex", "address", "name", "functionSize"};
    write_stacks(&tables->stacks, json);
    write_frames(&tables->frames, json);
    write_functions(&tables->functions, json);
    write_resources(tables, json);
    json_begin_object(json, "nativeSymbols");
    json_uint(json, "length", 0);
    for (size_t i = 0; i < COUNT_OF(symbol_columns); i++)
        firefox_write_nulls(json, symbol_columns[i], 0);
    json_end_object(json);
    json_begin_array(json, "stringArray");
    for (uint32_t i = 0; i < tables->strings.keys.count; i++)
        json_string(json, NULL, interner_text(&tables->strings, i));
    json_end_array(json);

    stack_tree_free(&tables->stacks);
    map_free(&tables->known_stacks);
    interner_free(&tables->frames);
    interner_free(&tables->functions);
    interner_free(&tables->strings);
    array_free(&tables->pending);
}

#include "export/html/values.h"

#include <inttypes.h>

void values_switch_profile(struct page_values *values)
{
    for (size_t i = 0; i < MAX_DIMENSIONS; i++)
        values->by_dimension[i].known.count = 0;
}

const char *value_key(struct page_values *values, const char *name)
{
    struct buffer key = {0};
    for (const char *at = name; *at; at++)
        buffer_printf(&key, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    const char *kept = intern_copy(&values->texts, *name ? key.data : NO_NAME);
    buffer_free(&key);
    return kept;
}

static struct page_value describe(struct page_values *values, const struct dimension *dimension,
                                  const struct profile *profile, uint32_t id)
{
    const char *name = dimension->text(profile, id);
    char number[24] = "";
    if (dimension->number)
        snprintf(number, sizeof number, "%" PRIu64, dimension->number(profile, id));
    struct page_value value = {.name = intern_copy(&values->texts, *name ? name : NO_NAME),
                               .key = value_key(values, *number ? number : name)};
    for (size_t i = 0; i < MAX_DIMENSION_COLUMNS && dimension->columns[i].title; i++)
        value.columns[i] = intern_copy(&values->texts, dimension->columns[i].text(profile, id));
    return value;
}

uint32_t value_of_row(struct page_values *values, const struct dimension *dimension,
                      const struct profile *profile, const struct profile_row *row)
{
    struct value_list *list = &values->by_dimension[dimension - dimensions];
    uint32_t id = dimension_of_row(dimension, profile, row);
    array_extend_to(&list->known, (size_t)id + 1);
    if (list->known.items[id])
        return list->known.items[id] - 1;
    uint32_t value =
        dimension->source
            ? intern(&list->identities, &(uint32_t){dimension->source(profile, id)}, sizeof id)
            : intern_text(&list->identities, dimension->text(profile, id));
    if (value == list->values.count)
        array_push(&list->values, describe(values, dimension, profile, id));
    list->known.items[id] = value + 1;
    return value;
}

static void write_dimension(const struct dimension *dimension, const struct value_list *list,
                            bool with_commands, struct json *json)
{
    bool is_shown[MAX_DIMENSION_COLUMNS];
    json_begin_object(json, NULL);
    json_string(json, "name", dimension->name);
    json_string(json, "title", dimension->title);
    json_string(json, "selector", dimension->selector ? dimension->selector : dimension->name);
    json_bool(json, "selectsByStem", dimension->selects_by_stem);
    json_bool(json, "isDetail", dimension->is_detail);
    json_bool(json, "namesCulprits", dimension->names_culprits);
    json_begin_array(json, "columns");
    for (size_t i = 0; i < MAX_DIMENSION_COLUMNS; i++) {
        const struct dimension_column *column = &dimension->columns[i];
        is_shown[i] = column->title && (with_commands || column->shows != SHOWS_COMMAND);
        if (is_shown[i])
            json_string(json, NULL, column->title);
    }
    json_end_array(json);
    json_begin_array(json, "values");
    for (size_t k = 0; k < list->values.count; k++) {
        json_begin_array(json, NULL);
        json_string(json, NULL, list->values.items[k].name);
        json_string(json, NULL, list->values.items[k].key);
        for (size_t i = 0; i < MAX_DIMENSION_COLUMNS; i++)
            if (is_shown[i])
                json_string(json, NULL, list->values.items[k].columns[i]);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void values_write(struct page_values *values, bool with_commands, struct json *json)
{
    struct dimension_list all = dimensions_of_samples(PROFILE_DEFAULT);
    json_begin_array(json, "dimensions");
    for (size_t i = 0; i < all.count; i++) {
        struct value_list *list = &values->by_dimension[all.items[i] - dimensions];
        write_dimension(all.items[i], list, with_commands, json);
        interner_free(&list->identities);
        array_free(&list->values);
        array_free(&list->known);
    }
    json_end_array(json);
    interner_free(&values->texts);
}

// Numbers the values of the dimensions of whole samples, such as threads and locks, across all the
// profiles of a page. A zeroed table is empty.
#ifndef EXPORT_HTML_VALUES_H
#define EXPORT_HTML_VALUES_H

#include "base/intern.h"
#include "base/stack_tree.h"
#include "profile/dimensions.h"

struct page_value {
    const char *name, *key; // the latter as its selector takes it
    const char *columns[MAX_DIMENSION_COLUMNS];
};

struct page_values {
    struct value_list {
        struct interner identities;
        ARRAY(struct page_value) values;
        struct id_list known; // by the current profile's id: a value plus one
    } by_dimension[MAX_DIMENSIONS];
    struct interner texts;
};

// Call it before the first row of each profile.
void values_switch_profile(struct page_values *values);
uint32_t value_of_row(struct page_values *values, const struct dimension *dimension,
                      const struct profile *profile, const struct profile_row *row);
// A name as a selector takes it for itself alone. It lasts as long as the table.
const char *value_key(struct page_values *values, const char *name);
// Writes "dimensions", and frees the table.
void values_write(struct page_values *values, bool with_commands, struct json *json);

#endif

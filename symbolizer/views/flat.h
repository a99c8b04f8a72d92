// A ranking as a list.
#ifndef VIEWS_FLAT_H
#define VIEWS_FLAT_H

#include "views/ranking.h"

// Fills an empty table with `count` rows.
void flat_fill_table(struct table *table, const struct profile *profile, enum grouping grouping,
                     const struct ranked *rows, size_t count);
// As many rows as the options allow, and a line about the rest.
void flat_print(const struct profile *profile, const struct view_options *options,
                struct canvas *canvas);
// Adds "by" and "rows" to the open object.
void flat_write_json(const struct profile *profile, const struct view_options *options,
                     struct json *json);

#endif

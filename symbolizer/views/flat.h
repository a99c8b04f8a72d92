// A ranking as a list.
#ifndef VIEWS_FLAT_H
#define VIEWS_FLAT_H

#include "views/ranking.h"

// Fills an empty table with `count` rows.
void flat_fill_table(struct table *table, const struct profile *profile, const struct dimension *by,
                     const struct ranked *rows, size_t count, const struct culprits *culprits);
// As many rows as the options allow, and a line about the rest.
view_printer flat_print;
// Adds "by" and "rows".
view_json_writer flat_write_json;

#endif

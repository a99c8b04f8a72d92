// Shows a comparison.
#ifndef VIEWS_CHANGES_H
#define VIEWS_CHANGES_H

#include "views/comparison.h"

void changes_print(const struct comparison *comparison, const struct view_options *options,
                   bool shows_elapsed, struct canvas *canvas);
// Adds its keys to the open object.
void changes_write_json(const struct comparison *comparison, const struct view_options *options,
                        struct json *json);

// "+12.5%", "-3.0%", or "new" for growth from nothing.
struct quantity format_relative_change(const struct change *change);

#endif

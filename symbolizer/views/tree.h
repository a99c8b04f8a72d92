// The call tree, and one function's callers and callees.
#ifndef VIEWS_TREE_H
#define VIEWS_TREE_H

#include "views/view.h"

enum tree_kind {
    TREE_WHOLE,
    TREE_CALLERS,
    TREE_CALLEES,
};

// `function` is ignored for TREE_WHOLE. TREE_CALLERS is followed by the direct callees.
void tree_print(const struct profile *profile, const struct view_options *options,
                enum tree_kind kind, uint32_t function, struct canvas *canvas);
// Adds "tree", or "callees", or "callers" and "callees", to the open object.
void tree_write_json(const struct profile *profile, const struct view_options *options,
                     enum tree_kind kind, uint32_t function, struct json *json);

#endif

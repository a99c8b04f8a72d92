// The call tree, and one function's callers and callees.
#ifndef VIEWS_TREE_H
#define VIEWS_TREE_H

#include "views/view.h"

// The callers are followed by the direct callees.
view_printer tree_print, callers_print, callees_print;
// They add "tree"; "callers" and "callees"; and "callees".
view_json_writer tree_write_json, callers_write_json, callees_write_json;

#endif

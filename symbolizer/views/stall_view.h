// The longest stalls, each with the selectors that show its profile.
#ifndef VIEWS_STALL_VIEW_H
#define VIEWS_STALL_VIEW_H

#include "views/view.h"

view_printer stalls_print;
// Adds "shortest_stall" and "stalls".
view_json_writer stalls_write_json;

#endif

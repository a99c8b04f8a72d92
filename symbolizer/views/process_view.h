// The processes under their parents, on a time axis.
#ifndef VIEWS_PROCESS_VIEW_H
#define VIEWS_PROCESS_VIEW_H

#include "views/view.h"

view_printer process_tree_print;
// Adds "process_tree" and "running".
view_json_writer process_tree_write_json;

#endif

// The options that report, annotate, diff and top share, for their tables of option_spec.
#ifndef CLI_VIEW_OPTIONS_H
#define CLI_VIEW_OPTIONS_H

#include "cli/selectors.h"
#include "views/view.h"

option_parser option_grouping; // enum grouping
option_parser option_sort;     // bool: by total

// `type` is the table's target, and has a struct view_options named `view`.
// clang-format off
#define SORT_OPTION(type) \
    {"sort", 's', "self|total", "Order by self, the default, or with callees included", \
     option_sort, offsetof(type, view.sort_by_total)}
#define LIMIT_OPTION(type) \
    {"limit", 'n', "N", "Rows to show, or 0 for all; by default, what fits the screen", \
     option_count, offsetof(type, view.limit)}
#define NO_INLINE_OPTION(type) \
    {"no-inline", 0, NULL, "Charge inlined code to the function that holds it", \
     option_flag, offsetof(type, view.hide_inlined)}
#define BY_OPTION(type) \
    {"by", 'b', "KIND", "Sum by function (the default), line, module, thread, process, tag, " \
     "vm-tag, state, class or lock", option_grouping, offsetof(type, view.grouping)}
// clang-format on

// Classes and locks imply their event, unless one was named. False, after a usage message, if the
// one named has none.
bool settle_event(const struct command *command, enum grouping grouping,
                  struct selection *selection);

#endif

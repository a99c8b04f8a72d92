// The options that the commands with a view share, for their tables of option_spec.
#ifndef CLI_VIEW_OPTIONS_H
#define CLI_VIEW_OPTIONS_H

#include "cli/selectors.h"
#include "views/view.h"

// --source-map and --source-dir. The target is a struct source_search.
extern const struct option_spec source_specs[];

option_parser option_by; // const struct dimension *
// The same, but its refusal names only those that two runs can be compared by.
option_parser option_by_comparable;
option_parser option_sort; // bool: by total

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
// Not a constant, so its table must be a function's own.
#define BY_OPTION(type) \
    {"by", 'b', "KIND", by_help("Sum by ", false), option_by, offsetof(type, view.by)}
// clang-format on

// `start` and the kinds of --by, or only those whose values can be compared between runs.
const char *by_help(const char *start, bool only_comparable);

// A dimension that only some events have implies the first of them, unless an event was named.
// False, after a usage message, if the one named lacks it.
bool settle_event(const struct command *command, const struct dimension *by,
                  struct selection *selection);

#endif

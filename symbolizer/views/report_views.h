// The views of `report`. A new one is a file with a printer and a writer, and a row in
// report_views.c, which gives it its flag, its help and the checks of the other options.
#ifndef VIEWS_REPORT_VIEWS_H
#define VIEWS_REPORT_VIEWS_H

#include "views/view.h"

struct report_view {
    const char *flag; // without the dashes
    const char *help;
    view_printer *print;
    view_json_writer *write_json;
    char short_flag;     // or 0
    bool takes_function; // as the flag's value
    bool is_tree;        // takes --depth and --min-percent, where a list takes --limit
    bool takes_by, takes_idle;
    // What it shows beside stacks and the dimension of --by: see recording/needs.h.
    bool needs_samples, shows_no_stacks;
    unsigned traits;
    enum profile_event event; // the only one that it suits; or PROFILE_DEFAULT
};

// The first is the default, and has no flag.
extern const struct report_view report_views[];
extern const size_t report_view_count;

#endif

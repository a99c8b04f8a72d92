#include "views/report_views.h"

#include "views/flat.h"
#include "views/process_view.h"
#include "views/stall_view.h"
#include "views/tree.h"

const struct report_view report_views[] = {
    {.print = flat_print, .write_json = flat_write_json, .takes_by = true},
    {"tree", "Show the call tree", tree_print, tree_write_json, 't', .is_tree = true},
    {"callers", "Show the tree of FUNC's callers, then its direct callees", callers_print,
     callers_write_json, .takes_function = true, .is_tree = true},
    {"callees", "Show the call tree below FUNC", callees_print, callees_write_json,
     .takes_function = true, .is_tree = true},
    {"stalls", "List the longest stretches in which a thread was away from its usual wait",
     stalls_print, stalls_write_json, .takes_idle = true, .event = PROFILE_WALL,
     .needs_samples = true, .traits = TRAIT_THREAD},
    {"process-tree", "Show each process under its parent, on a time axis", process_tree_print,
     process_tree_write_json, .is_tree = true, .shows_no_stacks = true, .traits = TRAIT_PROCESS},
};

const size_t report_view_count = COUNT_OF(report_views);

// What all views of a profile share: their options, their heading, and how they word things.
#ifndef VIEWS_VIEW_H
#define VIEWS_VIEW_H

#include "health/assess.h"
#include "profile/dimensions.h"
#include "profile/source_frames.h"
#include "views/culprits.h"
#include "views/table.h"

// A limit or a depth that is whatever fits the screen.
#define VIEW_FIT UINT64_MAX
#define VIEW_MIN_PERCENT 1.0

struct view_options {
    const struct dimension *by;
    bool sort_by_total;
    bool hide_inlined;        // charge inlined code to the function that it was inlined into
    bool lists_library_calls; // under --mine, where they have no rows otherwise
    uint64_t limit;           // rows of a list; 0 for all
    uint64_t depth;           // levels of a tree; 0 for all
    struct text_list idle;    // patterns for the functions in which threads wait for work
    double min_percent;       // colder branches and source lines are folded
};

struct view_request {
    const struct profile *profile;
    const struct view_options *options;
    uint32_t function;               // for a view of one function
    const struct culprits *culprits; // for a list of locks; else NULL
    struct recording *recording;     // for the views of time
};

typedef void view_printer(const struct view_request *request, struct canvas *canvas);
// Adds keys to the open object.
typedef void view_json_writer(const struct view_request *request, struct json *json);

// How many of a list's `count` rows the limit allows, where `room` fit.
size_t view_rows_to_show(const struct view_options *options, size_t count, size_t room);

// profile_stack_frames(), without the inlined frames if those are hidden.
void view_stack_frames(const struct profile *profile, const struct view_options *options,
                       uint32_t stack, struct frame_list *list);

// "CPU time", "allocations" and so on.
const char *view_measure_name(enum profile_event event);
// "parser.c:120", or "" if unknown. It lasts until the table is flushed.
const char *view_line_text(struct table *table, struct source_line source);

// Cells that are empty for 0, so that what matters stands out.
void view_add_weight(struct table *table, enum profile_event event, uint64_t weight);
void view_add_share(struct table *table, uint64_t part, uint64_t whole, bool show_heat);

// The health line alone, after `label`.
void view_print_health_summary(const char *label, const struct health *health,
                               struct canvas *canvas);
// The health, then what was measured. `recording` may be NULL; else its other events are named.
void view_print_heading(const struct profile *profile, const struct recording *recording,
                        struct canvas *canvas);

// Each adds keys to the open object.
void view_write_event(enum profile_event event, struct json *json);
void view_write_heading(const struct profile *profile, struct json *json);
void view_write_function(const struct profile *profile, uint32_t function, struct json *json);
void view_write_objects(const struct profile *profile, double objects, struct json *json);
// {"file": ..., "line": ...}, or null if unknown.
void view_write_line(struct json *json, const char *key, struct source_line source);

// An estimated number of allocations, rounded.
uint64_t view_object_count(double objects);

#endif

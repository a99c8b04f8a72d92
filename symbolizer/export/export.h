// The export formats. A new one is a file with a writer, declared here, and a row in formats.c.
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "health/assess.h"
#include "profile/call_tree.h"
#include "profile/dimensions.h"
#include "views/source.h"

struct export_request {
    // One, unless the format takes every event.
    const struct profile *profiles[PROFILE_EVENT_END];
    size_t profile_count;
    uint32_t by;            // a dimension_bit() for each root frame
    bool with_command_line; // else only the program's name is written

    // For the HTML report.
    struct recording *recording;         // that the profiles are of
    struct text_list files;              // as they were typed
    struct text_list selectors;          // likewise: for each its name, and its value or NULL
    const struct source_search *sources; // NULL to embed none
};

// Write errors are left on `out`, for whoever closes it.
typedef void export_writer(const struct export_request *request, FILE *out);

struct export_format {
    const char *name; // NULL ends the table
    export_writer *write;
    const char *endings[3]; // of file names that imply it
    // What it shows beside stacks and the dimensions of --by: see recording/needs.h.
    unsigned traits;
    bool needs_samples;
    bool takes_every_event, takes_by, is_binary;
};

extern const struct export_format export_formats[];
// NULL if the name implies none.
const struct export_format *export_format_of_path(const char *path);

export_writer folded_write, html_write, svg_write, pprof_write, speedscope_write, cpuprofile_write,
    callgrind_write, firefox_write;

// The program's name, or its command line if that was asked for.
const char *export_title(const struct export_request *request);
// The finished tree of the first profile, under the root frames that were asked for.
void export_build_tree(struct call_tree *tree, const struct export_request *request,
                       enum call_key key);

// Converts amounts to a coarser unit, carrying what each loses into the next, so that the results
// add up to the rounded total. `sum` starts at 0.
static inline uint64_t divide_keeping_total(uint64_t *sum, uint64_t amount, uint64_t unit)
{
    uint64_t before = (*sum + unit / 2) / unit;
    *sum += amount;
    return (*sum + unit / 2) / unit - before;
}

#endif

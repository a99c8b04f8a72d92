// A function's source, with its weight beside each line.
#ifndef VIEWS_LISTING_H
#define VIEWS_LISTING_H

#include "views/source_shelf.h"
#include "views/view.h"

struct listing_options {
    struct view_options view;
    struct source_search search;
    uint64_t context; // lines around each hot one, where a function is too long to show whole
    bool shows_all;
    bool is_embedded; // in another view: it has no heading, and warns on the canvas
};

// Fails, printing nothing, if none of the function's samples has a line. A source file that is
// missing, or newer than the binary, gets a warning on stderr.
bool listing_print(const struct profile *profile, const struct listing_options *options,
                   uint32_t function, struct canvas *canvas, struct error *err);
// Adds "function" and "lines" to the open object.
void listing_write_json(const struct profile *profile, const struct view_options *options,
                        uint32_t function, struct json *json);

// What any listing of a function begins with.
void listing_print_title(const struct profile *profile, uint32_t function, uint64_t self,
                         uint64_t total, struct canvas *canvas);
void listing_write_title(const struct profile *profile, uint32_t function, uint64_t self,
                         uint64_t total, struct json *json);

#endif

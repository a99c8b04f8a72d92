// A function's source, with its weight beside each line.
#ifndef VIEWS_LISTING_H
#define VIEWS_LISTING_H

#include "views/source.h"
#include "views/view.h"

struct listing_options {
    struct view_options view;
    struct source_search search;
    uint64_t context; // lines around each hot one, where a function is too long to show whole
    bool shows_all;
};

// Fails, printing nothing, if none of the function's samples has a line. A source file that is
// missing, or newer than the binary, gets a warning on stderr.
bool listing_print(const struct profile *profile, const struct listing_options *options,
                   uint32_t function, struct canvas *canvas, struct error *err);

#endif

// The source files of one listing, each read once, with a warning where one cannot be trusted.
#ifndef VIEWS_SOURCE_SHELF_H
#define VIEWS_SOURCE_SHELF_H

#include "base/intern.h"
#include "profile/profile.h"
#include "views/canvas.h"
#include "views/source.h"

struct source_shelf {
    // Set by the caller, with the rest zeroed.
    const struct profile *profile;
    const struct source_search *search;
    struct canvas *notes; // for the warnings; NULL for stderr

    struct interner paths;
    ARRAY(struct source_file) files;
};

// The file is empty if it was not found, which gets a warning only if it `is_expected`. The pointer
// lasts until the next call.
const struct source_file *source_shelf_take(struct source_shelf *shelf, const char *path,
                                            uint32_t module, uint32_t last_line, bool is_expected);
void source_shelf_free(struct source_shelf *shelf);

#endif

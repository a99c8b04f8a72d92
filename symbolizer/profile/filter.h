// Applies the selectors other than the event and the time. Each verdict is reached once.
#ifndef PROFILE_FILTER_H
#define PROFILE_FILTER_H

#include "recording/selection.h"
#include "recording/sites.h"

#include <regex.h>

struct verdicts {
    uint8_t *items;
    size_t count, capacity;
};

struct filter {
    const struct selection *selection;
    struct catalog *catalog;
    ARRAY(regex_t) patterns; // those of --focus, then those of --ignore
    struct verdicts threads, tags, vm_tags, functions, sites;
};

bool filter_init(struct filter *filter, const struct selection *selection, struct catalog *catalog,
                 struct error *err);
void filter_free(struct filter *filter);

// Indexes are the catalog's.
bool filter_accepts_traits(struct filter *filter, uint32_t thread, uint32_t tag, uint32_t vm_tag,
                           unsigned state);
// Takes a stack of stack_show().
bool filter_accepts_stack(struct filter *filter, const struct id_list *sites);

#endif

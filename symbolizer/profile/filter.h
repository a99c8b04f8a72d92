// Applies the selectors other than the event and the time. Each verdict is reached once.
#ifndef PROFILE_FILTER_H
#define PROFILE_FILTER_H

#include "profile/name_pattern.h"
#include "recording/selection.h"
#include "recording/sites.h"

struct verdicts {
    uint8_t *items;
    size_t count, capacity;
};

struct filter {
    const struct selection *selection;
    struct catalog *catalog;
    struct name_patterns patterns; // those of --focus, then those of --ignore
    struct verdicts threads, tags, vm_tags, functions, sites;
};

// `unfocused` gives the labels that patterns may be, and may be NULL: see profile_of_labels().
void filter_init(struct filter *filter, const struct selection *selection, struct catalog *catalog,
                 const struct profile *unfocused);
void filter_free(struct filter *filter);

// Indexes are the catalog's.
bool filter_accepts_traits(struct filter *filter, uint32_t thread, uint32_t tag, uint32_t vm_tag,
                           unsigned state);
// Takes a stack of stack_show().
bool filter_accepts_stack(struct filter *filter, const struct id_list *sites);

#endif

// Finds in a stack the code that asked for memory or released a lock, below which there is only
// plumbing.
#ifndef PROFILE_OWNERS_H
#define PROFILE_OWNERS_H

#include "profile/filter.h"

struct owners {
    struct catalog *catalog;
    const struct selection *selection;
    bool (*is_plumbing)(const struct symbol_function *); // NULL if stacks stay whole
    struct name_patterns wrappers;
    struct verdicts functions;
};

// So many sites of a stack come before its owner, and so many inlined frames of the next.
struct owner_place {
    size_t site;
    uint32_t frame;
};

void owners_init(struct owners *owners, const struct selection *selection, enum profile_event event,
                 struct catalog *catalog);
void owners_free(struct owners *owners);
// Takes a stack of stack_show().
struct owner_place owners_find(struct owners *owners, const struct id_list *sites);

#endif

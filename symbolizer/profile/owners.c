#include "profile/owners.h"

#include "recording/plumbing.h"

enum role {
    ROLE_UNKNOWN,
    ROLE_OWNER,
    ROLE_PLUMBING,
    ROLE_WRAPPER, // all that it calls is plumbing too
};

void owners_init(struct owners *owners, const struct selection *selection, enum profile_event event,
                 struct catalog *catalog)
{
    *owners = (struct owners){.catalog = catalog, .selection = selection};
    if (event == PROFILE_HELD)
        owners->is_plumbing = is_lock_plumbing;
    if (!profile_event_is_bytes(event))
        return;
    owners->is_plumbing = is_allocator_plumbing;
    name_patterns_add(&owners->wrappers, &selection->alloc_functions, NULL);
}

void owners_free(struct owners *owners)
{
    name_patterns_free(&owners->wrappers);
    array_free(&owners->functions);
}

static enum role role_of(struct owners *owners, const struct symbol_function *function)
{
    array_extend_to(&owners->functions, (size_t)function->id + 1);
    uint8_t *role = &owners->functions.items[function->id];
    if (*role != ROLE_UNKNOWN)
        return *role;
    *role = owners->is_plumbing(function) ? ROLE_PLUMBING : ROLE_OWNER;
    for (size_t i = 0; i < owners->wrappers.count; i++)
        if (name_pattern_matches(&owners->wrappers.items[i], function,
                                 owners->selection->full_names))
            *role = ROLE_WRAPPER;
    return *role;
}

struct owner_place owners_find(struct owners *owners, const struct id_list *sites)
{
    struct owner_place owner = {0};
    bool is_sought = true;
    for (size_t i = 0;
         owners->is_plumbing && i < sites->count && (is_sought || owners->wrappers.count); i++) {
        if (!owners->catalog->sites.items[sites->items[i]].module)
            break;
        struct symbol_chain chain = catalog_resolve(owners->catalog, sites->items[i]);
        for (uint32_t k = 0; k < chain.count; k++) {
            enum role role = role_of(owners, chain.frames[k].function);
            if (is_sought && role == ROLE_OWNER)
                owner = (struct owner_place){i, k};
            is_sought = role == ROLE_WRAPPER || (is_sought && role == ROLE_PLUMBING);
        }
    }
    return owner;
}

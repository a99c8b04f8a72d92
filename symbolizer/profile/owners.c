#include "profile/owners.h"

#include "recording/plumbing.h"

enum role {
    ROLE_UNKNOWN,
    ROLE_OWNER,
    ROLE_PLUMBING,
    ROLE_WRAPPER, // all that it calls is plumbing too
};

bool owners_init(struct owners *owners, const struct selection *selection, enum profile_event event,
                 struct catalog *catalog, struct error *err)
{
    *owners = (struct owners){.catalog = catalog, .selection = selection};
    if (event == PROFILE_HELD)
        owners->is_plumbing = is_lock_plumbing;
    if (!profile_event_is_bytes(event))
        return true;
    owners->is_plumbing = is_allocator_plumbing;
    const struct text_list *texts = &selection->alloc_functions;
    array_reserve(&owners->wrappers, texts->count);
    for (; owners->wrappers.count < texts->count; owners->wrappers.count++) {
        const char *text = texts->items[owners->wrappers.count];
        if (regcomp(&owners->wrappers.items[owners->wrappers.count], text,
                    REG_EXTENDED | REG_NOSUB) != 0) {
            owners_free(owners);
            return error_set(err, "bad regular expression '%s'", text);
        }
    }
    return true;
}

void owners_free(struct owners *owners)
{
    for (size_t i = 0; i < owners->wrappers.count; i++)
        regfree(&owners->wrappers.items[i]);
    array_free(&owners->wrappers);
    array_free(&owners->functions);
}

static enum role role_of(struct owners *owners, const struct symbol_function *function)
{
    array_extend_to(&owners->functions, (size_t)function->id + 1);
    uint8_t *role = &owners->functions.items[function->id];
    if (*role != ROLE_UNKNOWN)
        return *role;
    const char *name = owners->selection->full_names ? function->name : function->short_name;
    *role = owners->is_plumbing(function) ? ROLE_PLUMBING : ROLE_OWNER;
    for (size_t i = 0; i < owners->wrappers.count; i++)
        if (regexec(&owners->wrappers.items[i], name, 0, NULL, 0) == 0)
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

// Fills a profile's tables from the catalog, with only what its rows mention. Each function takes
// an index of the catalog and returns the profile's.
#ifndef PROFILE_TABLES_H
#define PROFILE_TABLES_H

#include "profile/own_code.h"
#include "profile/profile.h"
#include "recording/contents.h"

struct tables {
    struct profile *profile;
    struct catalog *catalog;
    struct needs needs;
    bool full_names, only_mine;
    struct own_code own_code;
    // Each holds the profile's index plus one, by the catalog's or the resolver's.
    struct id_list locations, functions, modules, threads, processes, locks;
    struct map outer_locations, own_locations;
    struct map files; // by the resolver's pointer
    struct interner texts, names;
    struct interner variables;    // of the catalog's first locks
    struct id_list is_later_lock; // for each of those
};

void tables_init(struct tables *tables, struct profile *profile, struct recording *recording,
                 const struct selection *selection);
// Gives the labels and the modules' status, which depend on all the rest, and frees the tables.
void tables_finish(struct tables *tables);

uint32_t tables_location(struct tables *tables, uint32_t site);
// Without so many of its innermost frames, but not all.
uint32_t tables_outer_location(struct tables *tables, uint32_t site, uint32_t skipped);
// The same with only the user's frames and the calls that they make; NO_INDEX if there is neither.
// `is_in_own` says whether its caller is the user's, and then whether its innermost frame is.
uint32_t tables_own_location(struct tables *tables, uint32_t site, uint32_t skipped,
                             bool *is_in_own);
uint32_t tables_thread(struct tables *tables, uint32_t thread);
uint32_t tables_name(struct tables *tables, uint32_t name);
uint32_t tables_lock(struct tables *tables, uint32_t image, uint32_t lock);

#endif

// Fills a profile's tables from the catalog, with only what its rows mention. Each function takes
// an index of the catalog and returns the profile's.
#ifndef PROFILE_TABLES_H
#define PROFILE_TABLES_H

#include "profile/profile.h"
#include "recording/contents.h"

struct tables {
    struct profile *profile;
    struct catalog *catalog;
    struct needs needs;
    bool full_names;
    // Each holds the profile's index plus one, by the catalog's or the resolver's.
    struct id_list locations, functions, modules, threads, processes, locks;
    struct map outer_locations;
    struct map files; // by the resolver's pointer
    struct interner texts, names;
};

void tables_init(struct tables *tables, struct profile *profile, struct recording *recording);
// Gives the labels and the modules' status, which depend on all the rest, and frees the tables.
void tables_finish(struct tables *tables);

uint32_t tables_location(struct tables *tables, uint32_t site);
// Without so many of its innermost frames, but not all.
uint32_t tables_outer_location(struct tables *tables, uint32_t site, uint32_t skipped);
uint32_t tables_thread(struct tables *tables, uint32_t thread);
uint32_t tables_name(struct tables *tables, uint32_t name);
uint32_t tables_lock(struct tables *tables, uint32_t image, uint32_t lock);

#endif

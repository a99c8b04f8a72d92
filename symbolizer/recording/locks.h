// What tells locks apart: a global one its variable, and any other the place where it was set up.
// Only one without either goes by its address.
#ifndef RECORDING_LOCKS_H
#define RECORDING_LOCKS_H

#include "format/sample.h"
#include "recording/catalog.h"

// Sites of the catalog. Either the variable or the origin is all 0.
struct lock_identity {
    uint32_t variable;
    uint32_t origin[ORIGIN_FRAMES];
};

// A number from 1.
uint32_t lock_number(struct catalog *catalog, uint32_t image, frame_t address,
                     const frame_t *origin);

static inline const struct lock_identity *lock_identity(const struct catalog *catalog,
                                                        uint32_t lock)
{
    return (const void *)interner_text(&catalog->locks, lock - 1);
}

// "name" or "name+0x28"; NULL if there is none.
const char *variable_symbol(struct catalog *catalog, uint32_t site);
// Its variable, "function (file.c:12)", or its address and process. "" for 0. To be freed.
char *lock_name(struct catalog *catalog, uint32_t image, uint32_t lock);
// "function (file.c:12)" for the innermost `most` frames outside the functions of locks, joined by
// " from ". To be freed.
char *lock_users_text(struct catalog *catalog, const uint32_t *sites, size_t count, size_t most);

#endif

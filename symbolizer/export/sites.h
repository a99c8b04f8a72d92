// Numbers a profile's frames by source line, leaving their addresses aside.
#ifndef EXPORT_SITES_H
#define EXPORT_SITES_H

#include "base/intern.h"
#include "profile/profile.h"

struct site {
    uint32_t function, file, line;
    uint32_t is_inlined;
};

struct sites {
    struct interner files; // the first is ""
    struct interner keys;
    uint32_t *first_frame; // of each location, into `of_frames`
    ARRAY(uint32_t) of_frames;
};

struct sites sites_make(const struct profile *profile);
void sites_free(struct sites *sites);

static inline size_t sites_count(const struct sites *sites)
{
    return sites->keys.keys.count;
}

static inline const struct site *sites_get(const struct sites *sites, uint32_t number)
{
    return (const void *)sites->keys.keys.items[number].data;
}

// The site of each of a location's frames, innermost first.
static inline const uint32_t *sites_of_location(const struct sites *sites, uint32_t location)
{
    return &sites->of_frames.items[sites->first_frame[location]];
}

#endif

#include "export/sites.h"

struct sites sites_make(const struct profile *profile)
{
    struct sites sites = {.first_frame = mem_alloc(profile->locations.count, sizeof(uint32_t))};
    intern_text(&sites.files, "");
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        sites.first_frame[i] = (uint32_t)sites.of_frames.count;
        for (uint32_t f = 0; f < location->frame_count; f++) {
            const struct profile_frame *frame = &location->frames[f];
            struct site site = {frame->function, intern_text(&sites.files, frame->file),
                                frame->line, frame->is_inlined};
            array_push(&sites.of_frames, intern(&sites.keys, &site, sizeof site));
        }
    }
    return sites;
}

void sites_free(struct sites *sites)
{
    interner_free(&sites->files);
    interner_free(&sites->keys);
    free(sites->first_frame);
    array_free(&sites->of_frames);
}

#include "recording/settings.h"

#include <inttypes.h>
#include <stdio.h>

static void widen(struct setting_range *range, uint64_t value)
{
    if (value)
        *range = (struct setting_range){range->most ? smaller(range->least, value) : value,
                                        larger(range->most, value)};
}

struct recorded_settings settings_of_event(const struct catalog *catalog, enum profile_event event)
{
    bool is_asked_for = false;
    for (size_t i = 0; i < catalog->images.count && event != PROFILE_DEFAULT; i++)
        is_asked_for |= image_asked_for(&catalog->images.items[i], event);
    struct recorded_settings settings = {0};
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        if (is_asked_for && !image_asked_for(image, event))
            continue;
        widen(&settings.requested_hz, image->record.requested_hz);
        widen(&settings.depth, image->record.depth);
        widen(&settings.alloc_interval, image->record.alloc_interval);
        settings.any_overwrites |= (image->record.flags & PROCESS_OVERWRITES) != 0;
    }
    return settings;
}

struct quantity format_setting(struct setting_range range)
{
    struct quantity ret;
    if (range.least == range.most)
        snprintf(ret.text, sizeof ret.text, "%" PRIu64, range.most);
    else
        snprintf(ret.text, sizeof ret.text, "%" PRIu64 " to %" PRIu64, range.least, range.most);
    return ret;
}

// The settings of a recording. Merged dumps, and even the processes of one run, may differ in them.
#ifndef RECORDING_SETTINGS_H
#define RECORDING_SETTINGS_H

#include "base/units.h"
#include "recording/catalog.h"
#include "recording/events.h"

// Both are 0 if no process told.
struct setting_range {
    uint64_t least, most;
};

struct recorded_settings {
    struct setting_range requested_hz, depth, alloc_interval;
    bool any_overwrites;
};

// Of the processes that asked for the event; of all if none did, or for PROFILE_DEFAULT.
struct recorded_settings settings_of_event(const struct catalog *catalog, enum profile_event event);

// "250", or "100 to 250".
struct quantity format_setting(struct setting_range range);

static inline bool image_asked_for(const struct image *image, enum profile_event event)
{
    return image->record.events >> profile_events[event].source & 1;
}

#endif

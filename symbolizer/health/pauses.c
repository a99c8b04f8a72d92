#include "health/pauses.h"

// Control words order by time, so the latest is the largest. 0 if there was no request.
static uint64_t latest_control_word(const struct recording *recording)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < recording->files.files.count; i++)
        if (recording->files.files.items[i].header.control > latest)
            latest = recording->files.files.items[i].header.control;
    return latest;
}

bool run_is_paused(const struct recording *recording)
{
    const struct catalog *catalog = &recording->catalog;
    // An idle process does not report that it was paused or resumed, so the request comes first.
    uint64_t control = latest_control_word(recording), latest = control >> 1;
    bool paused = control & 1;
    for (size_t i = 0; i < catalog->images.count; i++) {
        const struct image *image = &catalog->images.items[i];
        bool has_status = image->status.timestamp != 0;
        uint64_t timestamp = has_status ? image->status.timestamp : image->record.timestamp;
        if (image->end == IMAGE_UNFINISHED && timestamp > latest) {
            latest = timestamp;
            paused =
                has_status ? image->status.paused : image->record.flags & PROCESS_STARTED_PAUSED;
        }
    }
    return recording->is_running && paused;
}

bool has_unanswered_pause(const struct recording *recording)
{
    uint64_t control = latest_control_word(recording);
    if (!recording->is_running || !(control & 1))
        return false;
    for (size_t i = 0; i < recording->catalog.images.count; i++) {
        const struct image *image = &recording->catalog.images.items[i];
        if (image->end == IMAGE_UNFINISHED && image->record.flags & PROCESS_OVERWRITES &&
            image->record.timestamp < control >> 1 && image->status.timestamp < control >> 1)
            return true;
    }
    return false;
}

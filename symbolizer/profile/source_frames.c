#include "profile/source_frames.h"

struct source_frames source_frames_make(const struct profile *profile)
{
    struct source_frames frames = {.first_frame =
                                       mem_alloc(profile->locations.count, sizeof(uint32_t))};
    intern_text(&frames.files, "");
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        frames.first_frame[i] = (uint32_t)frames.numbers.count;
        for (uint32_t f = 0; f < location->frame_count; f++) {
            const struct profile_frame *frame = &location->frames[f];
            struct source_frame key = {frame->function, intern_text(&frames.files, frame->file),
                                       frame->line, frame->is_inlined};
            array_push(&frames.numbers, intern(&frames.keys, &key, sizeof key));
        }
    }
    return frames;
}

void source_frames_free(struct source_frames *frames)
{
    interner_free(&frames->files);
    interner_free(&frames->keys);
    free(frames->first_frame);
    array_free(&frames->numbers);
}

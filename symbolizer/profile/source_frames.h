// Numbers a profile's frames by source line, leaving their addresses aside.
#ifndef PROFILE_SOURCE_FRAMES_H
#define PROFILE_SOURCE_FRAMES_H

#include "base/intern.h"
#include "profile/profile.h"

struct source_line {
    const char *file; // "" if unknown
    uint32_t line;    // 0 if unknown
};

struct source_frame {
    uint32_t function, file, line;
    uint32_t is_inlined;
};

struct source_frames {
    struct interner files; // the first is ""
    struct interner keys;
    uint32_t *first_frame; // of each location, into `numbers`
    ARRAY(uint32_t) numbers;
};

struct source_frames source_frames_make(const struct profile *profile);
void source_frames_free(struct source_frames *frames);

static inline size_t source_frames_count(const struct source_frames *frames)
{
    return frames->keys.keys.count;
}

static inline const struct source_frame *source_frames_get(const struct source_frames *frames,
                                                           uint32_t number)
{
    return (const void *)frames->keys.keys.items[number].data;
}

// The number of each of a location's frames, innermost first.
static inline const uint32_t *source_frames_at(const struct source_frames *frames,
                                               uint32_t location)
{
    return &frames->numbers.items[frames->first_frame[location]];
}

#endif

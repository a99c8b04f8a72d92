// Turns one of CPython's frames into a frame of the dump. Signal-safe.
//
// The address of a code object is reused as soon as it is freed. So nothing is remembered by
// address from one sample to the next, and each reads the names and the line afresh.
#ifndef INTERPRETERS_PYTHON_CODE_H
#define INTERPRETERS_PYTHON_CODE_H

#include "interpreters/python/objects.h"

enum {
    PYTHON_RECENT_FRAMES = 16
};

// For one sample. Starts as zeros, but for the first two.
struct python_reader {
    const struct python *python;
    bool is_foreign;
    struct memory memory;
    // What recursion would have it read again and again.
    struct python_recent {
        uintptr_t code, position;
        frame_t frame;
    } recent[PYTHON_RECENT_FRAMES];
    uintptr_t last_path;
    uint32_t last_path_id;
};

// `copy` is of the frame. MARKER_DROPPED if a check fails, and 0 for one that Python itself hides.
frame_t python_describe_frame(struct python_reader *reader, const uint8_t *copy);

#endif

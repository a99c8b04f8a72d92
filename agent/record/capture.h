// Fills in everything that a sample says about where a thread is: its stack, with interpreted
// frames, callback entries and async stacks in their places, its state, its tags and the evidence
// about its leaf. Signal-safe and reentrant.
#ifndef RECORD_CAPTURE_H
#define RECORD_CAPTURE_H

#include "store/thread.h"
#include "unwind/walk.h"

enum {
    ORIGIN_MAX_FRAMES = 128
};

enum capture_entries {
    ENTRIES_NONE,
    ENTRIES_MISSING, // only for callbacks that are not seen to have a frame of their own
    ENTRIES_ALL,     // the symbolizer knows better which are missing
};

struct capture {
    struct thread *thread; // NULL for one that the agent does not follow
    struct registers at;
    enum walk_origin origin;
    const ucontext_t *context; // or NULL
    uintptr_t first_argument;  // of a sleeper's system call, or 0
    enum capture_entries entries;
    bool adds_async;
    bool is_foreign; // the thread is another, which stands still in a call
    frame_t *frames;
    frame_t *scratch;  // as large as `frames`; NULL for addresses alone, with no runtime's names
    uint32_t depth;    // the most frames to unwind
    uint32_t capacity; // of `frames`; what is added goes beyond the depth, up to this
};

// A capture of everything, to the configured depth. `frames` is one of a thread's buffers. The
// caller adds the registers.
struct capture capture_for_dump(struct thread *thread, frame_t *frames);
// Whether the calling thread, at `sp`, has enough of its own stack left to capture outside the
// shelter.
bool capture_has_room(uintptr_t sp);
// Sets all fields but those of the event: time, weight, tid and metadata.
void capture_sample(const struct capture *capture, struct sample *ret);
// The calling thread's stack as the origin of other work, a cut marked in the stack itself.
// Returns the count. The capacity is at most ORIGIN_MAX_FRAMES.
uint32_t capture_origin(struct thread *thread, struct registers caller, frame_t *ret,
                        uint32_t capacity);

#endif

// Puts a thread's interpreted frames among its native ones. Signal-safe and reentrant.
//
// Each run of them stands just outside the native frame of the evaluator that runs it, so the leaf
// is always native. That frame is found by a stack address, which takes no symbols. Only where an
// interpreter gives none are the evaluator's frames counted.
#ifndef RECORD_MERGE_H
#define RECORD_MERGE_H

#include "interpreters/interpreter.h"
#include "unwind/walk.h"

struct merge {
    const struct interpreter *interpreter; // NULL if there is nothing to merge
    struct interpreted_stack stack;
    bool has_state, has_searched;
    // In the words before this one, each run's end says how many native frames come before the run.
    uint32_t placed;
};

// `room` holds `capacity` words, and may be NULL for a merge that adds nothing. So may `thread`.
void merge_begin(struct merge *merge, struct thread *thread, enum thread_posture posture,
                 frame_t *room, uint32_t capacity);
// walk_until(), which also places the runs that it passes.
enum walk_status merge_walk_until(struct merge *merge, struct walk *walk, uintptr_t stop_sp);
// After the walk. True if it shows that the thread may have frames after all, and some are found:
// then walk again.
bool merge_reconsider(struct merge *merge, const struct walk *walk, enum walk_status status);
// Inserts the frames, up to the walk's limit, and returns what has become of its status.
enum walk_status merge_finish(struct merge *merge, struct walk *walk, enum walk_status status);

#endif

// The one way in for samples of every event. Signal-safe.
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "arch/arch.h"
#include "store/thread.h"

// In shelter, by the producer of the thread's ring. What does not fit is counted as lost; only a
// caller that `may_wait` waits for the store lock instead.
void record_sample(struct thread *thread, const struct sample *sample, bool may_wait);

// What a call into the agent has to record. The fields are those of struct sample.
struct call_event {
    struct registers caller; // all zero for a sample without a stack
    frame_t leaf;            // if not 0, stands before the caller's frames
    bool mends_tail_calls;   // in the two innermost frames
    enum sample_event event;
    uint64_t timestamp; // 0 for now
    uint64_t weight, metadata;
    union {
        uint64_t allocation_id, stall;
    };
    union {
        uint64_t allocation_size, waited_ns;
    };
    const frame_t *origin;
};

// Records it for the calling thread. False if sampling is off, which does not stop bookkeeping.
bool record_call(const struct call_event *call);

#endif

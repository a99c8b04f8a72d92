// The one way in for samples of every event. Signal-safe.
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "arch/arch.h"
#include "store/thread.h"

// In shelter, by the producer of the thread's ring. What does not fit is counted as lost; only a
// caller that `may_wait` waits for the store lock instead.
void record_sample(struct thread *thread, const struct sample *sample, bool may_wait);

// What a call into the agent has to record.
struct call_event {
    struct registers caller;
    enum sample_event event;
    uint64_t weight, metadata, allocation_id, allocation_size;
};

// Records it for the calling thread, now. False if sampling is off, which does not stop a free.
bool record_call(const struct call_event *call);

#endif

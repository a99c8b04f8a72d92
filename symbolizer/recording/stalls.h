// The waits for locks that had not ended when the agent last looked. A zeroed struct has none.
#ifndef RECORDING_STALLS_H
#define RECORDING_STALLS_H

#include "recording/tally.h"

// The last that was heard of a thread's wait, or of the holder of a lock.
struct stall {
    struct timed_sample sample; // its row is one of the lock or of the held event
    uint32_t image, thread;
    frame_t address;        // of the lock
    unsigned flags;         // enum stall_flag
    struct id_list holders; // thread ids
};

struct stalls {
    ARRAY(struct stall) all;
    struct map by_thread, by_lock; // an index plus one
};

// Takes the reader's last reading.
void stalls_add(struct stalls *stalls, struct tally *tally, struct reader *reader,
                const struct reading *reading);
void stalls_free(struct stalls *stalls);

// Whether it is a thread's wait, for what is surely a lock, and has not ended.
bool stall_goes_on(const struct stall *stall, const struct tally *tally);
// NULL if nothing was heard of the holder of the lock that this one waits for.
const struct stall *stalls_holder_of(const struct stalls *stalls, const struct stall *wait);

#endif

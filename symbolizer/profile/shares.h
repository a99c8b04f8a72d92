// What each of a tally's rows weighs in one event's profile, before anything is selected.
#ifndef PROFILE_SHARES_H
#define PROFILE_SHARES_H

#include "recording/contents.h"

struct shares {
    ARRAY(struct amount)
    amounts;                           // by the tally's row; all zero for a row outside the event
    struct sample_list samples;        // if the recording keeps them; their rows are the tally's
    const struct selection *selection; // for its times
};

// For the cpu event this adds the time of starting and ending programs, and gives the samples their
// final weights: see weights.h. The total stays exact. Only the peak event takes the date.
void shares_compute(struct shares *shares, struct recording *recording,
                    const struct selection *selection, enum profile_event event,
                    uint64_t peak_date);
// The same for an event that is no snapshot, but the time in which nobody held a lock is not yet
// shared among its holders.
void shares_gather(struct shares *shares, struct recording *recording,
                   const struct selection *selection, enum profile_event event);
void shares_add(struct shares *shares, const struct recording *recording,
                struct timed_sample sample);
void shares_free(struct shares *shares);

#endif

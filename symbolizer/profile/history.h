// One event's samples, with all that it takes to work out its shares for any part of the selected
// time. The HTML report does that without the dump.
#ifndef PROFILE_HISTORY_H
#define PROFILE_HISTORY_H

#include "profile/shares.h"

// The times t with since_ns <= t < until_ns. The end of its image is left aside: see snapshots.h.
struct lifetime {
    uint64_t since_ns, until_ns; // UINT64_MAX if it was never given back
};

// For live and peak, it has every block of the selected processes, even from before --from. For
// mapped, it has a sample for each amount that a call held for a while.
struct history {
    struct shares shares;             // as shares_gather() leaves them
    ARRAY(struct lifetime) lifetimes; // by sample, for those three events
};

// The recording must keep samples.
struct history history_of(struct recording *recording, enum profile_event event);
void history_free(struct history *history);

#endif

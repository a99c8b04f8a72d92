// --from and --to, in a run's own time.
#ifndef RECORDING_TIME_RANGE_H
#define RECORDING_TIME_RANGE_H

#include "recording/amount.h"
#include "recording/catalog.h"
#include "recording/selection.h"

// Selects the times t with from_ns < t <= to_ns, and time 0 too if from_ns is 0.
struct time_range {
    uint64_t from_ns, to_ns;
};

// Completes the bounds as they were typed, for a dump that begins at about this date.
void time_range_settle(struct selection *selection, uint64_t start_date);
struct time_range time_range_of(const struct selection *selection, const struct run *run);
// False if the sample lies outside the range. Spans are cut to their part inside it.
bool time_range_clip(struct time_range range, unsigned event, struct timed_sample *sample);

#endif

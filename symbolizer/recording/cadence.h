// Tells from the times of a thread's ticks whether its work was in step with them. Then they found
// it at the same few points of its loop again and again, and are no fair sample.
#ifndef RECORDING_CADENCE_H
#define RECORDING_CADENCE_H

#include "recording/catalog.h"

struct cadence_verdict {
    uint64_t in_step_ns;
    uint64_t polling_ns; // mostly reading the clock, so that lockstep would not show
    uint32_t thread;     // the one with the most of either
};

struct cadence {
    ARRAY(struct thread_cadence *) threads; // by the catalog's; NULL for one that never waited
};

// Takes each CPU sample once, those of a thread in order.
void cadence_add(struct cadence *cadence, const struct process_record *process, uint32_t thread,
                 const struct sample *sample);
struct cadence_verdict cadence_judge(const struct cadence *cadence);
void cadence_free(struct cadence *cadence);

#endif

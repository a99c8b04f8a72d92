// Dumps, read and summed by distinct stack. Profiles are built from it: see profile/profile.h.
#ifndef RECORDING_RECORDING_H
#define RECORDING_RECORDING_H

#include "base/error.h"
#include "recording/needs.h"

struct dump_run;
struct recording;

struct recording_request {
    char *const *paths; // merged; none means sampler.data
    size_t path_count;
    const struct selection *selection; // must outlive the recording
    struct needs needs;
    // If not 0, profiles hold only so much of the most recent time: up to now while the run goes
    // on, else up to its end. The live heap is always whole.
    uint64_t window_ns;
    // In place of the paths: one run of a recording that is open. See dump/set.h.
    const struct dump_run *run;
    const struct recording *whole; // that recording, whose names the run shares
};

// NULL on failure. Damage is no failure: it is in each profile's health.
struct recording *recording_open(const struct recording_request *request, struct error *err);
// After its profiles. Accepts NULL.
void recording_close(struct recording *recording);

// Reads what was written since, following rotation and truncation. Names already resolved are kept.
// Destroy the recording's profiles first. Only for a recording that has no unused traits.
void recording_poll(struct recording *recording);
// Health needs stacks even where the view does not, and stacks by traits would be far more than
// both apart. So for needs with no_stacks, the recording first has stacks without traits. This
// reads it again, into traits without stacks. False if there is nothing to do. Its profiles stay
// valid.
bool recording_drop_stacks(struct recording *recording);
// Whether the event was asked for, or has samples.
bool recording_has_event(const struct recording *recording, enum profile_event event);

#endif

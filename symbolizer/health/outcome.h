// How each process ended.
#ifndef HEALTH_OUTCOME_H
#define HEALTH_OUTCOME_H

#include "recording/contents.h"

enum process_outcome {
    OUTCOME_EXITED,
    OUTCOME_EXITED_IMMEDIATELY,
    OUTCOME_UNFOLLOWED_EXEC,
    OUTCOME_RUNNING,   // or ended abruptly, while others of its run go on
    OUTCOME_CONTINUED, // in a rotated file that was not read
    OUTCOME_KILLED,
    OUTCOME_STEPPED_ASIDE, // it restricted itself, and the agent left
    OUTCOME_DETACHED,      // it went on, and the recording ended
};

enum process_outcome process_outcome(const struct recording *recording, size_t process);
const char *process_outcome_name(enum process_outcome outcome);
// Whether any process ended that way.
bool has_outcome(const struct recording *recording, enum process_outcome outcome);

#endif

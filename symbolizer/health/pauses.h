// Whether a run that is still going samples now.
#ifndef HEALTH_PAUSES_H
#define HEALTH_PAUSES_H

#include "recording/contents.h"

bool run_is_paused(const struct recording *recording);
// Whether a flight recorder has written nothing since `sampler pause` asked for its rings.
bool has_unanswered_pause(const struct recording *recording);

#endif

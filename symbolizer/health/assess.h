// Builds profiles with their health, which is how every command gets them.
#ifndef HEALTH_ASSESS_H
#define HEALTH_ASSESS_H

#include "health/health.h"
#include "profile/profile.h"

// profile_build(), and then its health. A selection that matches nothing gets a warning.
struct profile *assessed_profile(struct recording *recording, enum profile_event event,
                                 struct error *err);
// recording_open() and assessed_profile() in one, for a single profile.
struct profile *assessed_profile_load(const struct recording_request *request, struct error *err);

#endif

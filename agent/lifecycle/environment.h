// Reads the settings and the run from the environment, and publishes the run there. Normal context,
// at start-up.
#ifndef LIFECYCLE_ENVIRONMENT_H
#define LIFECYCLE_ENVIRONMENT_H

#include "format/events.h"

// Fills process.config, and process.run as far as it can be known. False if the agent should idle.
bool environment_read(bool *is_first_process);
// Needs no environment_read(). False until libc has set up the environment.
bool environment_asks_for(enum sample_event event);
// Tells descendants which run to join. With a run id of 0, they idle.
void environment_publish_run(void);

#endif

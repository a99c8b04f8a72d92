// Where the agent is told to write, checked beforehand: the agent would only warn, and the command
// might run for an hour in vain.
#ifndef LAUNCH_DESTINATION_H
#define LAUNCH_DESTINATION_H

#include "base/error.h"

struct destination {
    char *name;   // as the settings give it
    char *output; // that the agent writes: the same, or for an append a new file beside it
};

// Reads the settings from the environment, and changes them there for an append. To be freed even
// after a failure.
bool destination_prepare(struct destination *destination, bool appends, struct error *err);
void destination_free(struct destination *destination);

#endif

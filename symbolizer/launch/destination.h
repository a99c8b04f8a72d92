// Where the agent is told to write, checked beforehand: the agent would only warn, and the command
// might run for an hour in vain.
#ifndef LAUNCH_DESTINATION_H
#define LAUNCH_DESTINATION_H

#include "base/error.h"
#include "config/settings.h"

struct destination {
    char *name;   // as the settings give it
    char *output; // that the agent writes: the same, or for an append a new file beside it
};

struct config settings_of_environment(void);
// Reads the settings from the environment, and changes them there for an append. To be freed even
// after a failure.
bool destination_prepare(struct destination *destination, bool appends, struct error *err);
// Moves the run that was `written` into the dump `name`. Says so if it cannot.
bool destination_append(const char *name, char *written);
void destination_free(struct destination *destination);

#endif

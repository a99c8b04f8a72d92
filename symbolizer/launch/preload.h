// Sets up this process's environment so that the programs it starts are profiled.
#ifndef LAUNCH_PRELOAD_H
#define LAUNCH_PRELOAD_H

#include "base/error.h"

// The agent beside this program or in the lib directory of its prefix: an absolute path, to be
// freed.
char *find_agent(struct error *err);
// Puts that first in LD_PRELOAD, ahead of whatever else is there.
bool preload_agent(struct error *err);

#endif

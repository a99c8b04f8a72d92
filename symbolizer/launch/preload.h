// Sets up this process's environment so that the programs it starts are profiled.
#ifndef LAUNCH_PRELOAD_H
#define LAUNCH_PRELOAD_H

#include "base/error.h"

// Finds the agent beside this program or in the lib directory of its prefix, and puts it first in
// LD_PRELOAD, ahead of whatever else is there.
bool preload_agent(struct error *err);

#endif

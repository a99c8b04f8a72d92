// The way in for `sampler record -p`. Normal context.
#ifndef INTERPOSE_ATTACH_H
#define INTERPOSE_ATTACH_H

#include <stdbool.h>

// For the constructor. True if the agent was loaded to be attached, and must not start by itself.
bool attach_is_expected(void);

#endif

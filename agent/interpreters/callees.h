// Finds a function that a stripped binary does not name, from an exported one that calls it.
// Signal-safe, but slow.
#ifndef INTERPRETERS_CALLEES_H
#define INTERPRETERS_CALLEES_H

#include "unwind/module.h"

// The largest function of the same module that the one at `entry` calls, directly or through small
// ones. Empty if there is none, or only small ones.
struct range largest_callee(uintptr_t entry);

#endif

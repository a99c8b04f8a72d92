// Finds the host's interpreter, if it has one. Only one is followed at a time.
#ifndef INTERPRETERS_INTERPRETERS_H
#define INTERPRETERS_INTERPRETERS_H

#include "interpreters/interpreter.h"

// Hidden, so that a sample reaches it without the GOT.
#pragma GCC visibility push(hidden)
// NULL while there is none that can be read. What it points to lasts and never changes.
extern const struct interpreter *_Atomic host_interpreter;
#pragma GCC visibility pop

// These two are for normal context: at start-up, or under the loader's lock.
bool interpreters_are_loaded(void);
// Looks at `library` and those after it. Returns whether host_interpreter has changed.
bool interpreters_discover(const struct link_map *library);

// Signal-safe. Whether the code at this address is host_interpreter's.
bool interpreters_own_code(uintptr_t address);

#endif

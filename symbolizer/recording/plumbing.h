// The functions that only pass on a request for memory or for a lock. Whoever called them asked.
#ifndef RECORDING_PLUMBING_H
#define RECORDING_PLUMBING_H

#include "symbols/symbols.h"

bool is_allocator_plumbing(const struct symbol_function *function);
bool is_lock_plumbing(const struct symbol_function *function);

#endif

// Reads the commonest rows straight from a module's unwind table: a frame at a fixed distance from
// sp or fp, and a thread's first. Most samples interrupt a new address, and with cold caches
// libunwind takes longer over it than all the rest of the sample. Anything else is left to
// libunwind, and a test holds this to its answers. Signal-safe.
#ifndef UNWIND_PLAIN_ROWS_H
#define UNWIND_PLAIN_ROWS_H

#include "unwind/module.h"
#include "unwind/rule.h"

// The module must not be unloaded meanwhile. False if the row is of another kind, or missing.
bool plain_rows_find(struct module *module, uintptr_t address, rule_t *ret);
// The start of the function that holds `address`, if its rows are all of that kind and none takes
// its frame down again. Else 0.
uintptr_t plain_rows_without_epilogue(struct module *module, uintptr_t address);

#endif

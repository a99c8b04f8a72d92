// A module's machine code. That is never packed into a dump, so it needs the binary itself.
#ifndef SYMBOLS_CODE_H
#define SYMBOLS_CODE_H

#include "base/error.h"
#include "base/map.h"
#include "symbols/machine.h"
#include "symbols/symbols.h"

// The function around an address, or that part of it. It lasts as long as `symbols`.
bool symbols_function_code(struct symbols *symbols, const struct symbol_module *module,
                           uint64_t address, struct code *ret, struct error *err);
// Gives each key of `slots`, an address in the GOT, the linkage name that belongs there, if any.
void symbols_name_slots(struct symbols *symbols, const struct symbol_module *module,
                        struct map *slots);

#endif

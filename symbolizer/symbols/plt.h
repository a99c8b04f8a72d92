// Names the stubs through which a binary calls other modules: NAME@plt.
#ifndef SYMBOLS_PLT_H
#define SYMBOLS_PLT_H

#include "base/map.h"
#include "symbols/symtab.h"

// Fills and finishes `stubs`. `functions` names the stubs that lead to the binary's own IFUNCs.
void plt_read_stubs(const struct elf_file *file, const struct symtab *functions,
                    struct symtab *stubs);
// Gives each key of `slots`, an address in the GOT, the symbol that belongs there, if any.
void plt_name_slots(const struct elf_file *file, const struct symtab *functions, struct map *slots);

#endif

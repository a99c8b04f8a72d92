// Names the stubs through which a binary calls other modules: NAME@plt.
#ifndef SYMBOLS_PLT_H
#define SYMBOLS_PLT_H

#include "symbols/symtab.h"

// Fills and finishes `stubs`. `functions` names the stubs that lead to the binary's own IFUNCs.
void plt_read_stubs(const struct elf_file *file, const struct symtab *functions,
                    struct symtab *stubs);

#endif

// What DWARF knows of functions that share their code with another; see folding.c.
#ifndef SYMBOLS_DWARF_TWINS_H
#define SYMBOLS_DWARF_TWINS_H

#include "symbols/dwarf_names.h"

// Adds the linker's name of every function that any unit defines, with or without code. Reads all
// units.
void dwarf_twins_list_definitions(struct units *units, struct interner *ret);
// Adds every function, of any unit, whose code starts at the address.
void dwarf_twins_add_functions_at(struct dwarf_names *names, uint64_t start,
                                  struct function_list *list);
// Adds the static functions that gcc seems to have replaced by the function of `entry`, which is a
// subprogram or an inlined call in `unit`, without leaving them a symbol.
void dwarf_twins_add_lost(struct dwarf_names *names, struct unit *unit, Dwarf_Die entry,
                          struct twins *twins);

#endif

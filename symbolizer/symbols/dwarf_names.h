// Gives the functions in DWARF their names and identities.
#ifndef SYMBOLS_DWARF_NAMES_H
#define SYMBOLS_DWARF_NAMES_H

#include "symbols/scopes.h"
#include "symbols/symtab.h"

// Set the first two fields and zero the rest.
struct dwarf_names {
    struct units *units;
    struct symtab *symbols;
    struct map by_definition;
    struct arena arena;
};

// `entry` is a subprogram or an inlined call in `unit`. NULL if it has no name.
const struct function_info *dwarf_names_function(struct dwarf_names *names, struct unit *unit,
                                                 Dwarf_Die entry);
void dwarf_names_free(struct dwarf_names *names);

#endif

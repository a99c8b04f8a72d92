// Finds the function, and the calls inlined into it, that hold an address.
//
// dwarf_getscopes() misses namespaces and LTO, and walks the unit anew each time. Here a unit's
// functions are indexed when it is first hit, and a function's inlined calls when that is.
#ifndef SYMBOLS_SCOPES_H
#define SYMBOLS_SCOPES_H

#include "symbols/function.h"
#include "symbols/units.h"

struct scope {
    Dwarf_Die entry;
    uint32_t depth;  // of the entry below the function's
    uint32_t parent; // how many scopes before this one its parent stands
    // For the caller to fill on demand.
    const struct function_info *function;
    const char *call_file;
    uint32_t call_line;
};

struct entry_list {
    Dwarf_Die *items;
    size_t count, capacity;
};

struct entry_reader;

// The innermost scope at the address; NULL if no function has it.
struct scope *scopes_find(struct units *units, struct unit *unit, uint64_t address);
// Where the code of the unit's out-of-line copy of `definition` is; 0 if there is no copy.
uint64_t scopes_address_of(struct units *units, struct unit *unit, const Dwarf_Die *definition);
// The unit's functions whose code starts at the address; to be freed.
struct entry_list scopes_functions_at(struct units *units, struct unit *unit, uint64_t start);
// The functions that the unit defines, but that have no code and were not inlined; and its reader.
const struct entry_list *scopes_without_code(struct units *units, struct unit *unit,
                                             struct entry_reader **reader);
void scopes_free(struct unit *unit);

// The scope that this one is inlined into, or NULL.
static inline struct scope *scope_parent(struct scope *scope)
{
    return scope->parent ? scope - scope->parent : NULL;
}

// The entry that describes the function of which `entry` is a copy, inlined or not.
Dwarf_Die entry_definition(Dwarf_Die entry);

#endif

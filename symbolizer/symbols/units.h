// The compilation units of a module's DWARF, found by address or by entry.
//
// libdw finds units through .debug_aranges, which clang omits; in a binary that mixes compilers it
// then gives the wrong one. So they are indexed here by their own ranges.
#ifndef SYMBOLS_UNITS_H
#define SYMBOLS_UNITS_H

#include "base/map.h"
#include "symbols/dwarf_file.h"
#include "symbols/locate.h"

struct unit {
    Dwarf_Die root; // has the line table: the skeleton, if the unit is split
    uint64_t key;   // tells it from the module's other units
    bool has_read_lines;
    struct line_table *lines;
    struct unit_functions *functions; // scopes.h's
};

struct units {
    struct dwarf_file main, shared; // `shared` is dwz's, if there is one
    struct warnings *warnings;
    ARRAY(struct unit *) all;
    struct ranges by_address; // the value is an index into `all`
    struct ranges by_start;   // the same, but only sorted, so that ranges may overlap
    struct map by_handle;     // from a Dwarf_CU to an index into `all`
    bool lacks_split_unit;
};

// False, with a warning, if the DWARF cannot be used. `file` must outlive `units`.
bool units_open(struct units *units, struct elf_file *file, const struct search *search);
// Also after a failure to open.
void units_close(struct units *units);

// NULL if no unit has code there.
struct unit *units_find(const struct units *units, uint64_t address);
// The unit that an entry or attribute is in, which may be a partial one.
struct unit *units_owner(struct units *units, Dwarf_CU *handle);
// The entry whose children are the unit's functions. False, with a warning, if its .dwo is lost.
bool unit_contents(struct units *units, struct unit *unit, Dwarf_Die *ret);
// NULL if it has none.
struct line_table *unit_lines(struct units *units, struct unit *unit);
// The path that a DW_AT_decl_file or DW_AT_call_file stands for; "" if unknown. Accepts NULL.
const char *units_file(struct units *units, Dwarf_Attribute *attribute);
// Adds an entry's address ranges, except those of code that the linker discarded. False if none.
bool units_add_ranges(const struct units *units, Dwarf_Die *entry, uint64_t value,
                      struct ranges *ranges);

// 0 if the attribute is NULL or no number.
static inline uint64_t attribute_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return attribute && dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

// NULL if neither the entry nor one that it completes has that attribute.
static inline const char *entry_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

#endif

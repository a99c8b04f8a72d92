// Walks the entries of a DWARF unit in order, without reading their attributes.
//
// Doing that with dwarf_child() and dwarf_siblingof() took half the time of symbolizing: each step
// takes a lock and decodes its abbreviation again. Here libdw is asked once for each abbreviation,
// and what it says is kept as a recipe for skipping.
#ifndef SYMBOLS_ENTRIES_H
#define SYMBOLS_ENTRIES_H

#include "base/array.h"
#include "format/bytes.h"

#include <elfutils/libdw.h>

struct entry_reader {
    Dwarf_Die root;
    const uint8_t *end;
    uint8_t address_size, offset_size;
    Dwarf_Half version;
    ARRAY(struct entry_shape) shapes; // by abbreviation code
    ARRAY(struct skip_step) steps;
};

struct entry_walk {
    struct entry_reader *reader;
    struct cursor cursor; // failed if the unit proved malformed
    unsigned next_depth;

    // Of the current entry.
    const uint8_t *position;
    unsigned depth; // 0 for the entry that the walk began at
    int tag;
    bool has_addresses;
    bool is_declaration;
    bool is_abstract; // it stands for inlined or cloned code, or is a copy of one that does
};

// False if the unit's bounds are unsound. Free the reader in either case.
bool entry_reader_init(struct entry_reader *reader, Dwarf_Die root);
void entry_reader_free(struct entry_reader *reader);

// A walk over `top`, which is in the reader's unit, and all below it, parents first.
struct entry_walk entry_walk_begin(struct entry_reader *reader, const Dwarf_Die *top);
bool entry_walk_next(struct entry_walk *walk);

static inline Dwarf_Die entry_walk_die(const struct entry_walk *walk)
{
    return (Dwarf_Die){.addr = (void *)walk->position, .cu = walk->reader->root.cu};
}

#endif

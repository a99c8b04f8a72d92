#include "symbols/scopes.h"

#include "symbols/entries.h"

#include <dwarf.h>
#include <limits.h>

enum {
    MAX_REFERENCES = 16 // ends a cycle in malformed DWARF
};

// A function with code of its own.
struct subprogram {
    Dwarf_Die entry;
    uint64_t address;
    ARRAY(struct scope) scopes; // parents first; empty until it is hit
    struct ranges by_address;   // the value is an index into `scopes`
};

struct unit_functions {
    struct entry_reader reader;
    ARRAY(struct subprogram) all;
    struct ranges by_address; // the value is an index into `all`
    struct map address_by_definition;
    struct entry_list without_code;
};

static void add_subprogram(struct units *units, struct unit_functions *functions, Dwarf_Die entry)
{
    size_t first_range = functions->by_address.count;
    if (!units_add_ranges(units, &entry, functions->all.count, &functions->by_address))
        return;
    uint64_t address = functions->by_address.items[first_range].start;
    array_push(&functions->all, ((struct subprogram){.entry = entry, .address = address}));
}

// A function can stand anywhere: in a namespace, a class, or another function.
static bool index_subprograms(struct units *units, struct unit_functions *functions, Dwarf_Die root)
{
    if (!entry_reader_init(&functions->reader, root))
        return false;
    struct entry_walk walk = entry_walk_begin(&functions->reader, &root);
    while (entry_walk_next(&walk)) {
        if (walk.tag != DW_TAG_subprogram)
            continue;
        if (walk.has_addresses)
            add_subprogram(units, functions, entry_walk_die(&walk));
        else if (!walk.is_declaration && !walk.is_abstract)
            array_push(&functions->without_code, entry_walk_die(&walk));
    }
    ranges_finish(&functions->by_address);
    return !walk.cursor.failed;
}

static struct unit_functions *functions_of(struct units *units, struct unit *unit)
{
    if (unit->functions)
        return unit->functions;
    unit->functions = mem_alloc(1, sizeof *unit->functions);
    Dwarf_Die root;
    // An assembler describes each alias as a function; the symbol table knows which name is best.
    if (unit_contents(units, unit, &root) && dwarf_srclang(&root) != DW_LANG_Mips_Assembler &&
        !index_subprograms(units, unit->functions, root))
        warnings_add(units->warnings,
                     "%s: some of its debug info is malformed or of an unknown form, so symbols "
                     "stand in for it",
                     units->main.file->path);
    return unit->functions;
}

static void index_inlined_calls(struct units *units, struct entry_reader *reader,
                                struct subprogram *function)
{
    struct entry_walk walk = entry_walk_begin(reader, &function->entry);
    entry_walk_next(&walk);
    array_push(&function->scopes, ((struct scope){.entry = function->entry}));
    size_t parent = 0;
    unsigned skipped_depth = UINT_MAX; // of a nested function, whose calls are its own
    while (entry_walk_next(&walk)) {
        if (walk.depth > skipped_depth)
            continue;
        skipped_depth = walk.tag == DW_TAG_subprogram ? walk.depth : UINT_MAX;
        while (function->scopes.items[parent].depth >= walk.depth)
            parent -= function->scopes.items[parent].parent;
        if (walk.tag != DW_TAG_inlined_subroutine)
            continue;
        size_t index = function->scopes.count;
        struct scope scope = {.entry = entry_walk_die(&walk),
                              .depth = walk.depth,
                              .parent = (uint32_t)(index - parent)};
        if (walk.has_addresses)
            units_add_ranges(units, &scope.entry, index, &function->by_address);
        array_push(&function->scopes, scope);
        parent = index;
    }
    ranges_finish(&function->by_address);
}

struct scope *scopes_find(struct units *units, struct unit *unit, uint64_t address)
{
    struct unit_functions *functions = functions_of(units, unit);
    const struct range *range = ranges_find(&functions->by_address, address);
    if (!range)
        return NULL;
    struct subprogram *function = &functions->all.items[range->value];
    if (!function->scopes.count)
        index_inlined_calls(units, &functions->reader, function);
    range = ranges_find(&function->by_address, address);
    return &function->scopes.items[range ? range->value : 0];
}

Dwarf_Die entry_definition(Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    for (unsigned i = 0; i < MAX_REFERENCES; i++) {
        if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &origin))
            break;
        entry = origin;
    }
    return entry;
}

uint64_t scopes_address_of(struct units *units, struct unit *unit, const Dwarf_Die *definition)
{
    struct unit_functions *functions = functions_of(units, unit);
    struct map *addresses = &functions->address_by_definition;
    if (!addresses->count) {
        for (size_t i = 0; i < functions->all.count; i++) {
            const struct subprogram *function = &functions->all.items[i];
            *map_at(addresses, (uintptr_t)entry_definition(function->entry).addr, 0) =
                function->address;
        }
    }
    const uint64_t *address = map_find(addresses, (uintptr_t)definition->addr, 0);
    return address ? *address : 0;
}

struct entry_list scopes_functions_at(struct units *units, struct unit *unit, uint64_t start)
{
    const struct unit_functions *functions = functions_of(units, unit);
    struct entry_list found = {0};
    for (size_t i = 0; i < functions->all.count; i++)
        if (functions->all.items[i].address == start)
            array_push(&found, functions->all.items[i].entry);
    return found;
}

const struct entry_list *scopes_without_code(struct units *units, struct unit *unit,
                                             struct entry_reader **reader)
{
    struct unit_functions *functions = functions_of(units, unit);
    *reader = &functions->reader;
    return &functions->without_code;
}

void scopes_free(struct unit *unit)
{
    struct unit_functions *functions = unit->functions;
    if (!functions)
        return;
    for (size_t i = 0; i < functions->all.count; i++) {
        array_free(&functions->all.items[i].scopes);
        array_free(&functions->all.items[i].by_address);
    }
    entry_reader_free(&functions->reader);
    array_free(&functions->all);
    array_free(&functions->without_code);
    array_free(&functions->by_address);
    map_free(&functions->address_by_definition);
    free(functions);
}

#include "symbols/scopes.h"

#include <dwarf.h>

// A function with code of its own.
struct subprogram {
    Dwarf_Die entry;
    uint64_t address;
    ARRAY(struct scope) scopes; // parents first; empty until it is hit
    struct ranges by_address;   // the value is an index into `scopes`
};

struct unit_functions {
    Dwarf_Die contents;
    bool is_complete; // functions declared inside other functions are there too
    ARRAY(struct subprogram) all;
    struct ranges by_address; // the value is an index into `all`
    struct map address_by_definition;
};

struct walk {
    struct units *units;
    struct unit_functions *functions;
    bool seeks_nested;
};

static bool is_container(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static bool may_nest_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || is_block(tag) ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_interface_type;
}

static void add_subprogram(const struct walk *walk, Dwarf_Die *entry)
{
    struct unit_functions *functions = walk->functions;
    size_t first_range = functions->by_address.count;
    if (!units_add_ranges(walk->units, entry, functions->all.count, &functions->by_address))
        return;
    uint64_t address = functions->by_address.items[first_range].start;
    array_push(&functions->all, ((struct subprogram){.entry = *entry, .address = address}));
}

// Nearly all functions stand at the top of a unit or in namespaces, and most of its entries do not.
// So the first walk skips the rest, and a second takes exactly what the first left out.
static void find_subprograms(const struct walk *walk, Dwarf_Die *parent, bool is_nested,
                             unsigned depth)
{
    Dwarf_Die entry;
    if (depth > MAX_ENTRY_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram && is_nested == walk->seeks_nested)
            add_subprogram(walk, &entry);
        if (is_container(tag))
            find_subprograms(walk, &entry, is_nested, depth + 1);
        else if (walk->seeks_nested && may_nest_functions(tag))
            find_subprograms(walk, &entry, true, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static void index_subprograms(struct units *units, struct unit_functions *functions, bool nested)
{
    struct walk walk = {units, functions, nested};
    find_subprograms(&walk, &functions->contents, false, 0);
    ranges_finish(&functions->by_address);
    functions->is_complete = nested;
}

static struct unit_functions *functions_of(struct units *units, struct unit *unit)
{
    if (unit->functions)
        return unit->functions;
    struct unit_functions *functions = mem_alloc(1, sizeof *functions);
    // An assembler describes each alias as a function; the symbol table knows which name is best.
    if (unit_contents(units, unit, &functions->contents) &&
        dwarf_srclang(&functions->contents) != DW_LANG_Mips_Assembler)
        index_subprograms(units, functions, false);
    else
        functions->is_complete = true;
    unit->functions = functions;
    return functions;
}

static void find_inlined_calls(struct units *units, struct subprogram *function, Dwarf_Die *parent,
                               size_t parent_index, unsigned depth)
{
    Dwarf_Die entry;
    if (depth > MAX_ENTRY_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (is_block(tag)) {
            find_inlined_calls(units, function, &entry, parent_index, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine) {
            size_t index = function->scopes.count;
            struct scope scope = {.entry = entry, .parent = (uint32_t)(index - parent_index)};
            units_add_ranges(units, &entry, index, &function->by_address);
            array_push(&function->scopes, scope);
            find_inlined_calls(units, function, &entry, index, depth + 1);
        }
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

struct scope *scopes_find(struct units *units, struct unit *unit, uint64_t address)
{
    struct unit_functions *functions = functions_of(units, unit);
    const struct range *range = ranges_find(&functions->by_address, address);
    if (!range && !functions->is_complete) {
        index_subprograms(units, functions, true);
        range = ranges_find(&functions->by_address, address);
    }
    if (!range)
        return NULL;

    struct subprogram *function = &functions->all.items[range->value];
    if (!function->scopes.count) {
        array_push(&function->scopes, ((struct scope){.entry = function->entry}));
        find_inlined_calls(units, function, &function->entry, 0, 0);
        ranges_finish(&function->by_address);
    }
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
        if (!functions->is_complete)
            index_subprograms(units, functions, true);
        for (size_t i = 0; i < functions->all.count; i++) {
            const struct subprogram *function = &functions->all.items[i];
            *map_at(addresses, (uintptr_t)entry_definition(function->entry).addr, 0) =
                function->address;
        }
    }
    const uint64_t *address = map_find(addresses, (uintptr_t)definition->addr, 0);
    return address ? *address : 0;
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
    array_free(&functions->all);
    array_free(&functions->by_address);
    map_free(&functions->address_by_definition);
    free(functions);
}

#include "symbols/dwarf_twins.h"

#include "symbols/entries.h"

#include <dwarf.h>
#include <limits.h>

enum {
    // More units than this at one address hold copies of one inline function.
    MOST_UNITS_AT_ADDRESS = 16
};

static const char *symbol_name_of(Dwarf_Die *entry)
{
    const char *name = entry_text(entry, DW_AT_linkage_name);
    name = name ? name : entry_text(entry, DW_AT_MIPS_linkage_name);
    return name ? name : entry_text(entry, DW_AT_name);
}

static void list_definitions_in(Dwarf_Die root, struct interner *ret)
{
    struct entry_reader reader;
    if (entry_reader_init(&reader, root)) {
        for (struct entry_walk walk = entry_walk_begin(&reader, &root); entry_walk_next(&walk);) {
            if (walk.tag != DW_TAG_subprogram || walk.is_declaration)
                continue;
            Dwarf_Die entry = entry_walk_die(&walk);
            const char *name = symbol_name_of(&entry);
            if (name)
                intern_text(ret, name);
        }
    }
    entry_reader_free(&reader);
}

void dwarf_twins_list_definitions(struct units *units, struct interner *ret)
{
    Dwarf_CU *handle = NULL;
    Dwarf_Die root;
    uint8_t type;
    while (!dwarf_get_units(units->main.dwarf, handle, &handle, NULL, &type, NULL, NULL))
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            unit_contents(units, units_owner(units, handle), &root) &&
            dwarf_srclang(&root) != DW_LANG_Mips_Assembler)
            list_definitions_in(root, ret);
}

static void add_function(struct dwarf_names *names, struct unit *unit, Dwarf_Die entry,
                         struct function_list *list)
{
    const struct function_info *function = dwarf_names_function(names, unit, entry);
    if (function)
        function_list_add(list, function);
}

void dwarf_twins_add_functions_at(struct dwarf_names *names, uint64_t start,
                                  struct function_list *list)
{
    struct units *units = names->units;
    const struct ranges *starts = &units->by_start;
    const struct range *last = ranges_before(starts, start);
    size_t end = last ? (size_t)(last - starts->items) + 1 : 0;
    for (size_t i = end;
         i-- && starts->items[i].start == start && end - i <= MOST_UNITS_AT_ADDRESS;) {
        struct unit *unit = units->all.items[starts->items[i].value];
        struct entry_list entries = scopes_functions_at(units, unit, start);
        for (size_t k = 0; k < entries.count; k++)
            add_function(names, unit, entries.items[k], list);
        array_free(&entries);
    }
}

// What identical functions agree in: their result, parameters and variables.
struct outline {
    uint64_t types, names;
    unsigned parts;
};

static void add_to_outline(struct outline *outline, Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    bool has_type = dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type);
    outline->types = identity_with_number(outline->types, (unsigned)dwarf_tag(&entry));
    outline->types = identity_with_number(outline->types, has_type ? (uintptr_t)type.addr : 0);
}

static struct outline outline_of(struct entry_reader *reader, Dwarf_Die function)
{
    struct outline outline = {IDENTITY_START, IDENTITY_START, 0};
    add_to_outline(&outline, function);
    unsigned skipped_depth = UINT_MAX;
    struct entry_walk walk = entry_walk_begin(reader, &function);
    for (entry_walk_next(&walk); entry_walk_next(&walk);) {
        if (walk.depth > skipped_depth)
            continue;
        skipped_depth = walk.tag == DW_TAG_lexical_block ? UINT_MAX : walk.depth;
        Dwarf_Die entry = entry_walk_die(&walk);
        if (walk.tag != DW_TAG_formal_parameter && walk.tag != DW_TAG_variable)
            continue;
        const char *name = entry_text(&entry, DW_AT_name);
        add_to_outline(&outline, entry);
        outline.names = identity_with_text(outline.names, name ? name : "");
        outline.parts++;
    }
    return outline;
}

static bool has_symbol(struct dwarf_names *names, struct unit *unit, Dwarf_Die entry)
{
    const struct function_info *function = dwarf_names_function(names, unit, entry);
    return !function || symtab_named(names->symbols, function->linkage_name, SYMTAB_ANY_SCOPE);
}

// Whether no other function of the unit that was inlined or cloned has that outline.
static bool is_only_one_with(struct entry_reader *reader, const struct outline *outline)
{
    unsigned count = 0;
    struct entry_walk walk = entry_walk_begin(reader, &reader->root);
    while (count < 2 && entry_walk_next(&walk)) {
        Dwarf_Die entry = entry_walk_die(&walk);
        if (walk.tag != DW_TAG_subprogram || !walk.is_abstract ||
            !dwarf_hasattr(&entry, DW_AT_inline))
            continue;
        struct outline other = outline_of(reader, entry);
        count += other.types == outline->types && other.names == outline->names;
    }
    return count == 1;
}

// gcc describes a function before it optimizes, so the entry of one that it then replaces stays,
// without code and without the mark of one that was inlined. Its symbol stays too, unless the
// replacement is inlined or cloned. Nothing names the replacement, so it is known by its outline.
void dwarf_twins_add_lost(struct dwarf_names *names, struct unit *unit, Dwarf_Die entry,
                          struct twins *twins)
{
    struct entry_reader *reader;
    const struct entry_list *lost = scopes_without_code(names->units, unit, &reader);
    Dwarf_Die definition = entry_definition(entry);
    if (!lost->count || definition.cu != reader->root.cu ||
        !dwarf_hasattr(&definition, DW_AT_inline))
        return;
    struct outline own = outline_of(reader, definition);
    for (size_t i = 0; own.parts && i < lost->count; i++) {
        struct outline other = outline_of(reader, lost->items[i]);
        if (other.types != own.types || has_symbol(names, unit, lost->items[i]))
            continue;
        bool is_clear = other.names == own.names && is_only_one_with(reader, &own);
        add_function(names, unit, lost->items[i], is_clear ? &twins->folded : &twins->doubtful);
    }
}

#include "symbols/debug_info.h"

#include "symbols/dwarf_twins.h"

#include <dwarf.h>

struct debug_info {
    struct units units;
    struct dwarf_names names;
    struct interner definitions; // listed on demand
    bool has_definitions;
};

struct debug_info *debug_info_open(struct elf_file *file, const struct search *search,
                                   struct symtab *symbols)
{
    if (!file || !elf_file_has_dwarf(file))
        return NULL;
    struct debug_info *info = mem_alloc(1, sizeof *info);
    info->names = (struct dwarf_names){.units = &info->units, .symbols = symbols};
    if (units_open(&info->units, file, search))
        return info;
    debug_info_close(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.all.count; i++)
        scopes_free(info->units.all.items[i]);
    interner_free(&info->definitions);
    dwarf_names_free(&info->names);
    units_close(&info->units);
    free(info);
}

static void describe_scope(struct debug_info *info, struct unit *unit, struct scope *scope)
{
    Dwarf_Attribute attribute;
    scope->function = dwarf_names_function(&info->names, unit, scope->entry);
    scope->call_file =
        units_file(&info->units, dwarf_attr(&scope->entry, DW_AT_call_file, &attribute));
    scope->call_line =
        (uint32_t)attribute_number(dwarf_attr(&scope->entry, DW_AT_call_line, &attribute));
}

void debug_info_lookup(struct debug_info *info, uint64_t address, struct source_frames *frames)
{
    struct units *units = &info->units;
    struct unit *unit = units_find(units, address);
    if (!unit)
        return;
    struct source_frame frame = {.file = ""};
    line_table_find(unit_lines(units, unit), &units->main.file->code, address, &frame.file,
                    &frame.line);
    struct scope *scope = scopes_find(units, unit, address);
    if (!scope)
        array_push(frames, frame);
    for (; scope; scope = scope_parent(scope)) {
        if (!scope->call_file)
            describe_scope(info, unit, scope);
        frame.function = scope->function;
        // An inlined call without a name stays part of its caller.
        if (frame.function || !scope->parent)
            array_push(frames, frame);
        frame = (struct source_frame){.file = scope->call_file, .line = scope->call_line};
    }
}

bool debug_info_is_whole(const struct debug_info *info)
{
    return !info->units.lacks_split_unit;
}

bool debug_info_describes(struct debug_info *info, uint64_t address)
{
    struct unit *unit = units_find(&info->units, address);
    return unit && scopes_find(&info->units, unit, address);
}

// gcc describes every function of a unit. An assembler or clang may give no more than lines.
bool debug_info_omits(struct debug_info *info, uint64_t address)
{
    struct unit *unit = units_find(&info->units, address);
    if (!unit)
        return true;
    Dwarf_Die root;
    if (scopes_find(&info->units, unit, address) || !unit_contents(&info->units, unit, &root))
        return false;
    const char *producer = entry_text(&root, DW_AT_producer);
    return producer && text_starts_with(producer, "GNU ") && !text_starts_with(producer, "GNU AS");
}

bool debug_info_is_rust(const struct debug_info *info, uint64_t address)
{
    struct unit *unit = units_find(&info->units, address);
    return unit && dwarf_srclang(&unit->root) == DW_LANG_Rust;
}

bool debug_info_defines(struct debug_info *info, const char *name)
{
    if (!info->has_definitions)
        dwarf_twins_list_definitions(&info->units, &info->definitions);
    info->has_definitions = true;
    return interner_find(&info->definitions, name, strlen(name)) != INTERN_ABSENT;
}

void debug_info_add_functions_at(struct debug_info *info, uint64_t start,
                                 struct function_list *list)
{
    dwarf_twins_add_functions_at(&info->names, start, list);
}

// As in debug_info_lookup().
static bool has_frame(const struct scope *scope)
{
    return scope->function || !scope->parent;
}

void debug_info_add_lost_twins(struct debug_info *info, uint64_t address, size_t depth,
                               struct twins *twins)
{
    struct unit *unit = units_find(&info->units, address);
    struct scope *innermost = unit ? scopes_find(&info->units, unit, address) : NULL;
    size_t frames = 0;
    for (struct scope *scope = innermost; scope; scope = scope_parent(scope))
        frames += has_frame(scope);
    for (struct scope *scope = innermost; scope; scope = scope_parent(scope))
        if (has_frame(scope) && --frames == depth)
            dwarf_twins_add_lost(&info->names, unit, scope->entry, twins);
}

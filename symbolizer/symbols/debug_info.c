#include "symbols/debug_info.h"

#include "symbols/dwarf_names.h"

#include <dwarf.h>

struct debug_info {
    struct units units;
    struct dwarf_names names;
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

#include "symbols/units.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

// If libdw were left to find this file, it would take whatever is at the recorded path.
static bool open_shared_file(struct units *units, const struct search *search)
{
    const struct elf_file *file = units->main.file;
    if (elf_file_section(file, ".debug_sup", NULL)) {
        warnings_add(units->warnings,
                     "%s: supplementary debug files (.debug_sup, from `dwz -5`) cannot be read, so "
                     "only symbols are used",
                     file->path);
        return false;
    }
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(units->main.dwarf, &name, &id);
    if (size <= 0)
        return true;
    struct elf_file *shared =
        locate_shared_debug_file(search, file, name, (struct bytes){id, (size_t)size});
    if (!shared) {
        warnings_add(units->warnings,
                     "%s: the dwz file %s is missing, unreadable or from another build, so only "
                     "symbols are used; point --debug-dir at it",
                     file->path, name);
        return false;
    }
    units->shared.file = shared;
    if (!dwarf_file_open(shared, units->warnings, &units->shared))
        return false;
    elf_file_release_descriptor(shared);
    dwarf_setalt(units->main.dwarf, units->shared.dwarf);
    return true;
}

static struct unit *add_unit(struct units *units, Dwarf_CU *handle, Dwarf_Die root)
{
    struct unit *unit = mem_alloc(1, sizeof *unit);
    unit->root = root;
    unit->key = dwarf_dieoffset(&root) << 1 | (dwarf_cu_getdwarf(handle) == units->shared.dwarf);
    *map_at(&units->by_handle, (uintptr_t)handle, 0) = units->all.count;
    array_push(&units->all, unit);
    return unit;
}

bool units_add_ranges(const struct units *units, Dwarf_Die *entry, uint64_t value,
                      struct ranges *ranges)
{
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (ranges_find(&units->main.file->code, start))
            ranges_add(ranges, start, end, value);
    return ranges->count > before;
}

static void index_units(struct units *units)
{
    Dwarf_CU *handle = NULL;
    Dwarf_Die root;
    uint8_t type;
    int result;
    while (
        !(result = dwarf_get_units(units->main.dwarf, handle, &handle, NULL, &type, &root, NULL)))
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            units_add_ranges(units, &root, units->all.count, &units->by_address))
            add_unit(units, handle, root);
    if (result < 0)
        warnings_add(units->warnings,
                     "%s: some of its debug info is unreadable (%s), so symbols stand in for it",
                     units->main.file->path, dwarf_errmsg(-1));
    ranges_sort(&units->by_address);
    for (size_t i = 0; i < units->by_address.count; i++)
        array_push(&units->by_start, units->by_address.items[i]);
    ranges_finish(&units->by_address);
}

bool units_open(struct units *units, struct elf_file *file, const struct search *search)
{
    *units = (struct units){.warnings = search->warnings};
    if (!dwarf_file_open(file, units->warnings, &units->main) || !open_shared_file(units, search))
        return false;
    index_units(units);
    return units->by_address.count;
}

void units_close(struct units *units)
{
    for (size_t i = 0; i < units->all.count; i++) {
        line_table_close(units->all.items[i]->lines);
        free(units->all.items[i]);
    }
    array_free(&units->all);
    array_free(&units->by_address);
    array_free(&units->by_start);
    map_free(&units->by_handle);
    dwarf_end(units->main.dwarf);
    dwarf_end(units->shared.dwarf);
    elf_file_close(units->shared.file);
}

struct unit *units_find(const struct units *units, uint64_t address)
{
    const struct range *range = ranges_find(&units->by_address, address);
    return range ? units->all.items[range->value] : NULL;
}

struct unit *units_owner(struct units *units, Dwarf_CU *handle)
{
    const uint64_t *index = map_find(&units->by_handle, (uintptr_t)handle, 0);
    if (index)
        return units->all.items[*index];
    Dwarf_Die root = {0};
    dwarf_cu_die(handle, &root, NULL, NULL, NULL, NULL, NULL, NULL);
    return add_unit(units, handle, root);
}

static bool is_special_file(char *path)
{
    struct stat info;
    bool special = stat(path, &info) == 0 && !S_ISREG(info.st_mode);
    free(path);
    return special;
}

// libdw opens these paths without looking, and would hang on a FIFO.
static bool is_safe_to_open(const struct units *units, const char *directory, const char *name)
{
    char *real = realpath(units->main.file->path, NULL);
    char *home = path_directory(real ? real : units->main.file->path);
    bool special = is_special_file(mem_strdup(name)) ||
                   is_special_file(mem_printf("%s/%s", home, name)) ||
                   is_special_file(mem_printf("%s/%s", directory, name)) ||
                   is_special_file(mem_printf("%s/%s/%s", home, directory, name));
    free(home);
    free(real);
    return !special;
}

static void warn_of_lost_unit(struct units *units, const char *name)
{
    if (units->lacks_split_unit)
        return;
    units->lacks_split_unit = true;
    char *package = mem_printf("%s.dwp", units->main.file->path);
    if (!libdw_is_at_least("0.191") && access(package, F_OK) == 0)
        warnings_add(
            units->warnings,
            "%s: this libdw cannot read .dwp packages, so some inlined frames may be missing; "
            "keep the .dwo files",
            package);
    else
        warnings_add(units->warnings,
                     "%s: its split debug info, such as %s, is missing, unreadable or from another "
                     "build, so some inlined frames may be missing",
                     units->main.file->path, name);
    free(package);
}

bool unit_contents(struct units *units, struct unit *unit, Dwarf_Die *ret)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    *ret = unit->root;
    if (type != DW_UT_skeleton)
        return true;

    const char *name = entry_text(&unit->root, DW_AT_dwo_name);
    name = name ? name : entry_text(&unit->root, DW_AT_GNU_dwo_name);
    const char *directory = entry_text(&unit->root, DW_AT_comp_dir);
    if (!name || !is_safe_to_open(units, directory ? directory : "", name) ||
        dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, ret, NULL, NULL, NULL) != 0 || !ret->cu) {
        warn_of_lost_unit(units, name ? name : "a .dwo file");
        return false;
    }
    uint64_t index = *map_at(&units->by_handle, (uintptr_t)unit->root.cu, 0);
    *map_at(&units->by_handle, (uintptr_t)ret->cu, 0) = index;
    return true;
}

struct line_table *unit_lines(struct units *units, struct unit *unit)
{
    if (unit->has_read_lines)
        return unit->lines;
    unit->has_read_lines = true;
    Dwarf *dwarf = dwarf_cu_getdwarf(unit->root.cu);
    const struct dwarf_file *file = dwarf == units->main.dwarf ? &units->main : &units->shared;
    Dwarf_Attribute offset;
    if (!dwarf || dwarf != file->dwarf || !dwarf_attr(&unit->root, DW_AT_stmt_list, &offset))
        return NULL;
    unit->lines = line_table_open(&file->sections, attribute_number(&offset),
                                  entry_text(&unit->root, DW_AT_comp_dir));
    if (!unit->lines)
        warnings_add(units->warnings, "%s: a line table is unreadable, so some lines are missing",
                     file->file->path);
    return unit->lines;
}

const char *units_file(struct units *units, Dwarf_Attribute *attribute)
{
    if (!attribute)
        return "";
    return line_table_file(unit_lines(units, units_owner(units, attribute->cu)),
                           attribute_number(attribute));
}

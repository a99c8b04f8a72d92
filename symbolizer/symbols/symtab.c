#include "symbols/symtab.h"

#include "base/text.h"
#include "symbols/demangle.h"

static bool is_wanted(const struct elf_file *file, const GElf_Sym *symbol, enum symbol_kind kind)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return false;
    if (kind == SYMBOL_DATA)
        return type == STT_OBJECT && symbol->st_size;
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           ranges_find(&file->code, symbol->st_value);
}

// Marks that assemblers and linkers leave in code.
static bool is_marker(const char *name)
{
    return name[0] == '\0' || name[0] == '$' || name[0] == '.' ||
           text_starts_with(name, "__start_") || text_starts_with(name, "__stop_");
}

// Only mold gives symbols to the PLT, whose names are the same for all linkers.
static bool is_stub(const char *name)
{
    return text_ends_with(name, "$plt") || text_ends_with(name, "$pltgot") ||
           strcmp(name, "_PROCEDURE_LINKAGE_TABLE_") == 0;
}

// Linkers make hidden globals local. lld and gold leave their visibility as it was, and bfd lists
// them under a file without a name.
static bool is_static(const GElf_Sym *symbol)
{
    return GELF_ST_BIND(symbol->st_info) == STB_LOCAL &&
           GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
}

static uint32_t scope_of_file(struct symtab *symtab, const struct elf_file *file,
                              const GElf_Shdr *header, const GElf_Sym *symbol)
{
    const char *name = elf_strptr(file->elf, header->sh_link, symbol->st_name);
    return name && *name ? ++symtab->scope_count : 0;
}

static void add_table(struct symtab *symtab, const struct elf_file *file, Elf_Scn *section,
                      const GElf_Shdr *header, enum symbol_kind kind)
{
    Elf_Data *data = elf_getdata(section, NULL);
    uint32_t scope = ++symtab->scope_count;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        uint8_t type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            scope = scope_of_file(symtab, file, header, &symbol);
        if (!is_wanted(file, &symbol, kind))
            continue;
        const char *name = elf_strptr(file->elf, header->sh_link, symbol.st_name);
        if (!name || !*name || (type == STT_NOTYPE && is_marker(name)) || is_stub(name))
            continue;
        struct elf_symbol entry = {
            .start = symbol.st_value,
            .size = symbol.st_size,
            .name = name,
            .scope = is_static(&symbol) ? scope : 0,
            .is_exported = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
            .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
            .type = type,
            .from_full_table = header->sh_type == SHT_SYMTAB,
        };
        array_push(&symtab->symbols, entry);
    }
}

// The local symbols come first, and sh_info counts them.
static uint64_t global_count(const GElf_Shdr *table)
{
    return table->sh_entsize ? table->sh_size / table->sh_entsize - table->sh_info : 0;
}

void symtab_add_file(struct symtab *symtab, const struct elf_file *file, enum symbol_kind kind)
{
    if (!file)
        return;
    GElf_Shdr full_header, dynamic_header;
    Elf_Scn *full = elf_file_section(file, ".symtab", &full_header);
    Elf_Scn *dynamic = elf_file_section(file, ".dynsym", &dynamic_header);
    if (full)
        add_table(symtab, file, full, &full_header, kind);
    // It only repeats the full table, unless that was partly stripped.
    if (dynamic && (!full || global_count(&full_header) < global_count(&dynamic_header)))
        add_table(symtab, file, dynamic, &dynamic_header, kind);
}

void symtab_add(struct symtab *symtab, const char *name, uint64_t start, uint64_t size)
{
    struct elf_symbol entry = {.start = start, .size = size, .name = name, .type = STT_FUNC};
    array_push(&symtab->symbols, entry);
}

// Without @VERSION.
static size_t name_length(const char *name)
{
    return text_ends_with(name, "@plt") ? strlen(name) : strcspn(name, "@");
}

// The lower, the more likely it is the name that a programmer knows. The vDSO's prefix is kept,
// since libc has wrappers of the plain names.
static unsigned obscurity(const struct elf_symbol *symbol)
{
    size_t underscores = strspn(symbol->name, "_");
    if (text_starts_with(symbol->name, "__vdso_"))
        return 0;
    return (unsigned)(symbol->type == STT_NOTYPE) << 7 | (unsigned)!symbol->size << 6 |
           (unsigned)!symbol->is_exported << 5 |
           (underscores < 15 ? (unsigned)underscores + 1 : 16);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct elf_symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = COMPARE(obscurity(a), obscurity(b));
    order = order ? order : COMPARE(name_length(a->name), name_length(b->name));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(b->from_full_table, a->from_full_table);
}

bool symbol_is_internal_name(const char *internal, const char *public)
{
    size_t length = name_length(internal), public_length = name_length(public);
    return internal[0] == '_' && length > public_length &&
           internal[length - public_length - 1] == '_' &&
           memcmp(internal + length - public_length, public, public_length) == 0;
}

// Only an alias that ends in the chosen name counts: a linker may also have folded unrelated
// functions into one.
static void note_alias(struct symtab *symtab, const struct elf_symbol *other, const char *chosen)
{
    array_push(&symtab->others, *other);
    if (!symbol_is_internal_name(other->name, chosen))
        return;
    size_t length = name_length(other->name), public_length = name_length(chosen);
    if (intern(&symtab->internal_names, other->name, length) == symtab->public_names.count)
        array_push(&symtab->public_names, arena_copy(&symtab->arena, chosen, public_length));
}

void symtab_finish(struct symtab *symtab)
{
    array_sort(&symtab->symbols, compare_symbols);
    struct elf_symbol *symbols = symtab->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < symtab->symbols.count; i++) {
        if (kept && symbols[kept - 1].start == symbols[i].start)
            note_alias(symtab, &symbols[i], symbols[kept - 1].name);
        else
            symbols[kept++] = symbols[i];
    }
    symtab->symbols.count = kept;
    for (size_t i = 0; i < kept; i++)
        ranges_add(&symtab->sized, symbols[i].start, symbols[i].start + symbols[i].size, i);
    ranges_finish(&symtab->sized);
}

void symtab_free(struct symtab *symtab)
{
    array_free(&symtab->symbols);
    array_free(&symtab->others);
    array_free(&symtab->sized);
    array_free(&symtab->public_names);
    interner_free(&symtab->internal_names);
    array_free(&symtab->by_name);
    arena_free(&symtab->arena);
}

struct elf_symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
    const struct range *range = ranges_find(&symtab->sized, address);
    return range ? &symtab->symbols.items[range->value] : NULL;
}

// How many of the sorted symbols start at or before the address.
static size_t count_up_to(const struct elf_symbol *symbols, size_t count, uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct elf_symbol *symtab_before(const struct symtab *symtab, uint64_t address)
{
    size_t count = count_up_to(symtab->symbols.items, symtab->symbols.count, address);
    return count ? &symtab->symbols.items[count - 1] : NULL;
}

struct elf_symbol *symtab_others_at(const struct symtab *symtab, uint64_t start, size_t *count)
{
    size_t end = count_up_to(symtab->others.items, symtab->others.count, start), first = end;
    while (first && symtab->others.items[first - 1].start == start)
        first--;
    *count = end - first;
    return *count ? &symtab->others.items[first] : NULL;
}

const char *symtab_public_name(const struct symtab *symtab, const char *name)
{
    uint32_t number = interner_find(&symtab->internal_names, name, strlen(name));
    return number == INTERN_ABSENT ? name : symtab->public_names.items[number];
}

static int compare_names(const void *left, const void *right)
{
    const struct elf_symbol *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static void sort_by_name(struct symtab *symtab)
{
    for (size_t i = 0; i < symtab->symbols.count; i++)
        array_push(&symtab->by_name, &symtab->symbols.items[i]);
    for (size_t i = 0; i < symtab->others.count; i++)
        array_push(&symtab->by_name, &symtab->others.items[i]);
    array_sort(&symtab->by_name, compare_names);
}

// The position in by_name of the first symbol that is not before `name`.
static size_t first_named(struct symtab *symtab, const char *name)
{
    if (!symtab->by_name.count)
        sort_by_name(symtab);
    size_t low = 0, high = symtab->by_name.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(symtab->by_name.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct elf_symbol *symtab_named(struct symtab *symtab, const char *name, uint32_t scope)
{
    struct elf_symbol *global = NULL;
    for (size_t i = first_named(symtab, name); i < symtab->by_name.count; i++) {
        struct elf_symbol *symbol = symtab->by_name.items[i];
        if (strcmp(symbol->name, name) != 0)
            break;
        if (symbol->scope == scope || scope == SYMTAB_ANY_SCOPE)
            return symbol;
        if (!symbol->scope)
            global = symbol;
    }
    return global;
}

// A part such as f.cold is always local. It belongs to its own file's f if there is one, else to
// the global f.
static uint32_t scope_of_whole(struct symtab *symtab, const char *stem, uint32_t part_scope)
{
    const struct elf_symbol *whole = symtab_named(symtab, stem, part_scope);
    return whole ? whole->scope : part_scope;
}

// NASM writes the label .loop in the function f as "f.loop".
static size_t stem_length(struct symtab *symtab, const struct elf_symbol *symbol)
{
    const char *name = symbol->name;
    for (const char *dot = strchr(name, '.'); dot && symbol_may_be_label(symbol);
         dot = strchr(dot + 1, '.'))
        if (symtab_named(symtab, arena_copy(&symtab->arena, name, (size_t)(dot - name)),
                         symbol->scope))
            return (size_t)(dot - name);
    return symbol_stem_length(name);
}

const struct function_info *symtab_function(struct symtab *symtab, struct elf_symbol *symbol)
{
    if (symbol->function)
        return symbol->function;
    size_t length = name_length(symbol->name), stem = stem_length(symtab, symbol);
    struct function_info *function =
        function_from_symbol(&symtab->arena, symbol->name, stem < length ? stem : length);
    uint32_t scope = symbol->scope;
    if (stem < length)
        scope = scope_of_whole(symtab, function->linkage_name, scope);
    if (scope)
        function->identity = identity_with_number(function->identity, scope);
    symbol->function = function;
    return function;
}

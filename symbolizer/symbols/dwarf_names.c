#include "symbols/dwarf_names.h"

#include "symbols/demangle.h"
#include "symbols/paths.h"

#include <dwarf.h>

enum {
    MAX_NESTED_FUNCTIONS = 4
};

struct definition {
    Dwarf_Die entry;
    struct unit *user; // the unit with the code that led here
    const char *name, *linkage_name, *file;
    uint32_t line;
    bool is_external;
};

// How far a function's name reaches.
enum reach {
    REACH_MODULE,   // no other function has it
    REACH_POSITION, // a static one: copies of one piece of source are the same function
    REACH_ENTRY,    // others may have even the same position, as instances of a template do
};

static struct definition read_definition(struct dwarf_names *names, struct unit *user,
                                         Dwarf_Die entry)
{
    struct definition d = {.entry = entry, .user = user};
    Dwarf_Attribute attribute;
    d.name = entry_text(&entry, DW_AT_name);
    d.linkage_name = entry_text(&entry, DW_AT_linkage_name);
    if (!d.linkage_name)
        d.linkage_name = entry_text(&entry, DW_AT_MIPS_linkage_name);
    d.file = units_file(names->units, dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute));
    d.line = (uint32_t)attribute_number(dwarf_attr_integrate(&entry, DW_AT_decl_line, &attribute));
    if (dwarf_attr_integrate(&entry, DW_AT_external, &attribute))
        dwarf_formflag(&attribute, &d.is_external);
    return d;
}

static int language_of(Dwarf_Die *entry)
{
    Dwarf_Die root;
    return dwarf_diecu(entry, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
}

static bool is_cxx(struct definition *d)
{
    int language = language_of(&d->entry);
    if (language < 0) // dwz's partial units do not say
        language = language_of(&d->user->root);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// The child of `parent` that is `entry` or holds it.
static bool child_towards(Dwarf_Die *parent, const Dwarf_Die *entry, Dwarf_Die *ret)
{
    if (dwarf_child(parent, ret) != 0)
        return false;
    for (Dwarf_Die next; dwarf_siblingof(ret, &next) == 0 && next.addr <= entry->addr;)
        *ret = next;
    return ret->addr <= entry->addr;
}

static void append_qualifiers(struct buffer *out, Dwarf_Die entry, unsigned depth);

static void append_qualifier(struct buffer *out, Dwarf_Die *scope, unsigned depth)
{
    int tag = dwarf_tag(scope);
    const char *name = entry_text(scope, DW_AT_name);
    if (tag == DW_TAG_subprogram) { // it may be defined outside its class
        buffer_truncate(out, 0);
        append_qualifiers(out, entry_definition(*scope), depth + 1);
    }
    if (name)
        buffer_printf(out, "%s::", name);
    else if (tag == DW_TAG_namespace)
        buffer_append_text(out, "(anonymous namespace)::");
    else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
        buffer_append_text(out, "{unnamed type}::");
}

// Appends "a::b::" for an entry that is declared in b. libdw cannot go up, so this comes down.
static void append_qualifiers(struct buffer *out, Dwarf_Die entry, unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die scope, child;
    if (dwarf_formref_die(dwarf_attr(&entry, DW_AT_specification, &attribute), &child))
        entry = child;
    if (depth > MAX_NESTED_FUNCTIONS || !dwarf_diecu(&entry, &scope, NULL, NULL))
        return;
    for (; child_towards(&scope, &entry, &child) && child.addr != entry.addr; scope = child)
        append_qualifier(out, &child, depth);
}

static const char *qualified_name(struct dwarf_names *names, const struct definition *d)
{
    struct buffer text = {0};
    append_qualifiers(&text, d->entry, 0);
    size_t start = text.size - strlen("{unnamed type}::");
    if (text_ends_with(buffer_text(&text), "{unnamed type}::") &&
        text_starts_with(d->name, "operator()")) {
        buffer_truncate(&text, start);
        buffer_append_text(&text, "{lambda}::");
    }
    buffer_append_text(&text, d->name);
    return arena_adopt(&names->arena, text.data);
}

// The symbol of the function's out-of-line copy, unless the linker folded that into another.
static struct function_info *function_of_own_symbol(struct dwarf_names *names,
                                                    const struct definition *d)
{
    uint64_t address = scopes_address_of(names->units, d->user, &d->entry);
    const struct elf_symbol *symbol = address ? symtab_find(names->symbols, address) : NULL;
    if (!symbol)
        return NULL;
    struct function_info *function =
        function_from_symbol(&names->arena, symbol->name, symbol_stem_length(symbol->name));
    size_t length = strcspn(d->name, "<(");
    return memmem(function->name, strlen(function->name), d->name, length) ? function : NULL;
}

static bool is_in_header(struct definition *d)
{
    Dwarf_Die root;
    const char *source = dwarf_diecu(&d->entry, &root, NULL, NULL) ? dwarf_diename(&root) : NULL;
    return *d->file && !(source && strcmp(path_base_name(source), path_base_name(d->file)) == 0);
}

// gcc gives no linkage name to what has internal linkage, and DW_AT_name is a bare "operator()".
static struct function_info *unmangled_cxx_function(struct dwarf_names *names, struct definition *d,
                                                    enum reach *reach)
{
    struct function_info *function = NULL;
    // Each unit must arrive at the same name for a header's function, and not all have its symbol.
    const char *qualified = is_in_header(d) ? qualified_name(names, d) : NULL;
    if (qualified && !strpbrk(qualified, "<{")) {
        *reach = d->is_external ? REACH_MODULE : REACH_POSITION;
    } else {
        function = function_of_own_symbol(names, d);
        bool is_c = function && d->is_external && !is_mangled(function->linkage_name);
        *reach = is_c ? REACH_MODULE : REACH_ENTRY;
    }
    if (function)
        return function;
    function = function_from_name(&names->arena, qualified ? qualified : qualified_name(names, d));
    function->short_name = arena_adopt(&names->arena, shorten_name(function->name));
    if (d->is_external && strcmp(function->name, d->name) == 0 && !strchr(d->name, '<'))
        *reach = REACH_MODULE; // an inlined extern "C" function
    return function;
}

// Whether the linkage name says where the function belongs, as Zig's and Fortran's do. In C it is
// only an assembler's label.
static bool is_qualified(const struct definition *d)
{
    for (const char *at = d->linkage_name; *at && (at = strstr(at + 1, d->name));)
        if (at[-1] == '.' || memmem(d->linkage_name, (size_t)(at - d->linkage_name), "_MOD_", 5))
            return true;
    return false;
}

static struct function_info *named_function(struct dwarf_names *names, struct definition *d,
                                            enum reach *reach)
{
    const char *linkage = d->linkage_name;
    *reach = d->is_external ? REACH_MODULE : *d->file ? REACH_POSITION : REACH_ENTRY;
    if (linkage && (is_mangled(linkage) || !d->name)) {
        // Types of one unit, clang's lambdas among them, are named alike in another.
        if (strstr(linkage, "_GLOBAL__N") || strstr(linkage, "$_"))
            *reach = REACH_ENTRY;
        return function_from_symbol(&names->arena, linkage, symbol_stem_length(linkage));
    }
    if (!d->name || !*d->name)
        return NULL;
    if (!linkage && is_cxx(d))
        return unmangled_cxx_function(names, d, reach);

    struct function_info *function =
        function_from_name(&names->arena, symtab_public_name(names->symbols, d->name));
    if (linkage) {
        function->linkage_name = linkage;
        function->identity = identity_with_text(function->identity, linkage);
        if (is_qualified(d))
            function->name = linkage;
    }
    return function;
}

static const struct function_info *describe(struct dwarf_names *names, struct definition *d)
{
    enum reach reach;
    struct function_info *function = named_function(names, d, &reach);
    if (!function)
        return NULL;
    function->file = d->file;
    function->line = d->line;
    uint64_t identity = function->identity;
    if (reach == REACH_POSITION) {
        char *file = path_tidy(d->file);
        identity = identity_with_number(identity_with_text(identity, file), d->line);
        free(file);
    } else if (reach == REACH_ENTRY) {
        identity =
            identity_with_number(IDENTITY_START, units_owner(names->units, d->entry.cu)->key);
        identity = identity_with_number(identity, dwarf_dieoffset(&d->entry));
    }
    function->identity = identity;
    return function;
}

const struct function_info *dwarf_names_function(struct dwarf_names *names, struct unit *unit,
                                                 Dwarf_Die entry)
{
    // Zig describes a generic once, and gives each instance a linkage name of its own.
    const char *own_name =
        dwarf_hasattr(&entry, DW_AT_linkage_name) ? entry_text(&entry, DW_AT_linkage_name) : NULL;
    Dwarf_Die origin = entry_definition(entry);
    if (!own_name || is_mangled(own_name) || entry_text(&origin, DW_AT_linkage_name))
        entry = origin;
    const uint64_t *known = map_find(&names->by_definition, (uintptr_t)entry.addr, 0);
    if (known)
        return (const struct function_info *)(uintptr_t)*known;
    struct definition definition = read_definition(names, unit, entry);
    const struct function_info *function = describe(names, &definition);
    *map_at(&names->by_definition, (uintptr_t)entry.addr, 0) = (uintptr_t)function;
    return function;
}

void dwarf_names_free(struct dwarf_names *names)
{
    map_free(&names->by_definition);
    arena_free(&names->arena);
}

#include "symbols/binary.h"

#include "symbols/cancellation.h"
#include "symbols/demangle.h"
#include "symbols/eh_frame.h"
#include "symbols/folding.h"
#include "symbols/gap_functions.h"
#include "symbols/plt.h"
#include "symbols/reach.h"

#include <inttypes.h>

struct binary {
    const char *name;
    bool is_vdso;
    enum module_status status;
    struct elf_file *file, *debug_file, *mini_debug_file; // any may be NULL
    struct debug_info *debug_info;

    // Each is read when first needed.
    struct symtab functions, stubs, variables;
    struct ranges extents;
    bool has_functions, has_stubs, has_variables, has_extents;
    ARRAY(struct reach) reaches; // of symbols without a size
    struct map reach_numbers;    // from such a symbol's address to its index plus one
    ARRAY(struct ranges) gaps;   // the likely functions in each
    struct map gap_numbers;      // from a gap's start to its index plus one
    struct folding folding;
    struct arena arena;
};

static bool has_symbol_table(const struct elf_file *file)
{
    return file && elf_file_section(file, ".symtab", NULL);
}

static enum module_status status_of(const struct binary *binary)
{
    if (binary->debug_info)
        return MODULE_STATUS_DEBUG_INFO;
    // The vDSO's exported functions are about all that it has.
    if (binary->is_vdso || has_symbol_table(binary->file) || has_symbol_table(binary->debug_file) ||
        binary->mini_debug_file)
        return MODULE_STATUS_SYMBOLS;
    return MODULE_STATUS_STRIPPED;
}

static struct binary *open_with(const struct search *search, struct elf_file *file)
{
    struct binary *binary = mem_alloc(1, sizeof *binary);
    binary->name = arena_strdup(&binary->arena, path_base_name(search->identity->paths.items[0]));
    binary->is_vdso = search->identity->is_vdso;
    binary->file = file;
    binary->debug_info = debug_info_open(file, search, &binary->functions);
    if (!binary->debug_info) {
        size_t own_faults = search->warnings->count;
        binary->debug_file = locate_debug_file(search, file);
        binary->debug_info = debug_info_open(binary->debug_file, search, &binary->functions);
        if (binary->debug_info) // what is wrong with the binary's own costs nothing then
            warnings_drop_first(search->warnings, own_faults);
    }
    if (file && !has_symbol_table(file) && !has_symbol_table(binary->debug_file))
        binary->mini_debug_file = elf_file_mini_debug_info(file);
    elf_file_release_descriptor(file);
    elf_file_release_descriptor(binary->debug_file);
    binary->status = status_of(binary);
    binary->folding = (struct folding){.symbols = &binary->functions,
                                       .debug_info = binary->debug_info,
                                       .file = file,
                                       .debug_file = binary->debug_file};
    return binary;
}

struct binary *binary_open(const struct search *search)
{
    struct absence absence = {0};
    struct binary *binary = open_with(search, locate_binary(search, &absence));
    if (!binary->file && !binary->debug_file) {
        binary->status = absence.status;
        warnings_add(search->warnings, "%s, so %s no names; %s", absence.cause.message,
                     search->is_partly_packed ? "the code that was not packed has" : "its code has",
                     absence.remedy);
    }
    return binary;
}

struct binary *binary_open_path(const char *path, const struct symbols_options *options,
                                struct warnings *warnings, struct error *err)
{
    struct elf_file *file = elf_file_open(path, err);
    if (!file)
        return NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        error_set(err, "%s: not an executable or a shared library", path);
        elf_file_close(file);
        return NULL;
    }
    struct binary_identity identity = {.paths = {.items = &path, .count = 1},
                                       .build_id = file->build_id};
    return open_with(&(struct search){options, &identity, warnings, false}, file);
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    debug_info_close(binary->debug_info);
    symtab_free(&binary->functions);
    symtab_free(&binary->stubs);
    symtab_free(&binary->variables);
    array_free(&binary->extents);
    for (size_t i = 0; i < binary->reaches.count; i++)
        array_free(&binary->reaches.items[i].code);
    array_free(&binary->reaches);
    map_free(&binary->reach_numbers);
    for (size_t i = 0; i < binary->gaps.count; i++)
        array_free(&binary->gaps.items[i]);
    array_free(&binary->gaps);
    map_free(&binary->gap_numbers);
    folding_free(&binary->folding);
    elf_file_close(binary->file);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->mini_debug_file);
    arena_free(&binary->arena);
    free(binary);
}

enum module_status binary_status(const struct binary *binary)
{
    if (binary->debug_info && !debug_info_is_whole(binary->debug_info))
        return MODULE_STATUS_SYMBOLS;
    return binary->status;
}

static const struct ranges *extents_of(struct binary *binary)
{
    if (!binary->has_extents && binary->file)
        eh_frame_read_extents(binary->file, &binary->extents);
    binary->has_extents = true;
    return &binary->extents;
}

static void read_symbols(const struct binary *binary, enum symbol_kind kind, struct symtab *symtab)
{
    symtab_add_file(symtab, binary->file, kind);
    if (!has_symbol_table(binary->file))
        symtab_add_file(symtab, binary->debug_file, kind);
    symtab_add_file(symtab, binary->mini_debug_file, kind);
}

// Many kernels export clock_gettime as one jump to a function that has no symbol.
static void name_vdso_bodies(struct binary *binary)
{
    const uint64_t longest_jump = 16;
    struct symtab *symtab = &binary->functions;
    for (size_t i = 0, count = symtab->symbols.count; i < count; i++) {
        struct elf_symbol symbol = symtab->symbols.items[i];
        uint64_t target = machine_jump_target(elf_file_bytes_at(binary->file, symbol.start));
        const struct range *body = ranges_find(extents_of(binary), target);
        if (symbol.size <= longest_jump && body && body->start == target)
            symtab_add(symtab, symbol.name, target, body->end - target);
    }
}

static struct symtab *functions_of(struct binary *binary)
{
    if (!binary->has_functions) {
        read_symbols(binary, SYMBOL_CODE, &binary->functions);
        if (binary->is_vdso && binary->file && !binary->debug_file)
            name_vdso_bodies(binary);
        symtab_finish(&binary->functions);
    }
    binary->has_functions = true;
    return &binary->functions;
}

static struct symtab *stubs_of(struct binary *binary)
{
    if (!binary->has_stubs && binary->file)
        plt_read_stubs(binary->file, functions_of(binary), &binary->stubs);
    binary->has_stubs = true;
    return &binary->stubs;
}

// Where the code begins that no symbol's size and no unwind range accounts for.
static uint64_t gap_start(struct binary *binary, uint64_t address)
{
    const struct elf_file *file = binary->file ? binary->file : binary->debug_file;
    const struct range *section = file ? ranges_find(&file->code, address) : NULL;
    const struct range *symbol = ranges_before(&functions_of(binary)->sized, address);
    const struct range *extent = ranges_before(extents_of(binary), address);
    uint64_t start = section ? section->start : address;
    if (symbol && symbol->end > start)
        start = symbol->end;
    return extent && extent->end > start ? extent->end : start;
}

// Where the first range after the address starts, or `limit` if that is sooner.
static uint64_t next_start(const struct ranges *ranges, uint64_t address, uint64_t limit)
{
    const struct range *before = ranges_before(ranges, address);
    size_t next = before ? (size_t)(before - ranges->items) + 1 : 0;
    return next < ranges->count && ranges->items[next].start < limit ? ranges->items[next].start
                                                                     : limit;
}

// The code from an address to the end of its gap.
static struct code rest_of_gap(struct binary *binary, uint64_t address)
{
    const struct range *section = ranges_find(&binary->file->code, address);
    uint64_t end = next_start(extents_of(binary), address, section ? section->end : address);
    end = next_start(&functions_of(binary)->sized, address, end);
    struct code code = elf_file_bytes_at(binary->file, address);
    if (code.bytes.size > end - address)
        code.bytes.size = end - address;
    return code;
}

static const struct reach *reach_of(struct binary *binary, const struct elf_symbol *symbol)
{
    uint64_t *number = map_at(&binary->reach_numbers, symbol->start, 0);
    if (!*number) {
        array_push(&binary->reaches, reach_from_entry(rest_of_gap(binary, symbol->start)));
        *number = binary->reaches.count;
    }
    return &binary->reaches.items[*number - 1];
}

// Even a full table may lack the functions that follow a symbol: GHC names no private one. So the
// code must be reached from `nearest`, or from one of the labels shortly before it.
static struct elf_symbol *symbol_in_gap(struct binary *binary, struct elf_symbol *nearest,
                                        uint64_t address)
{
    const size_t most_labels = 8;
    if (address == nearest->start || !binary->file)
        return address == nearest->start ? nearest : NULL;
    uint64_t start = gap_start(binary, address);
    size_t earlier = (size_t)(nearest - binary->functions.symbols.items);
    for (size_t i = 0; i <= earlier && i < most_labels && (nearest - i)->start >= start; i++) {
        const struct reach *reach = reach_of(binary, nearest - i);
        // Where a jump through a table lands cannot be seen, so what follows is taken for its
        // cases.
        if (ranges_find(&reach->code, address) ||
            (reach->last_table_jump >= nearest->start && nearest->from_full_table))
            return nearest - i;
    }
    return NULL;
}

// A symbol without a size names the rest of its unwind range or, without one, what it leads to.
static struct elf_symbol *find_symbol(struct binary *binary, uint64_t address)
{
    struct symtab *functions = functions_of(binary);
    struct elf_symbol *symbol = symtab_find(functions, address);
    if (symbol)
        return symbol;
    const struct range *extent = ranges_find(extents_of(binary), address);
    if (extent && extent->value > address) // the byte before a signal trampoline
        return find_symbol(binary, extent->value);
    symbol = symtab_before(functions, address);
    if (!symbol || symbol->size)
        return NULL;
    if (extent)
        return symbol->start >= extent->start ? symbol : NULL;
    return symbol_in_gap(binary, symbol, address);
}

// A local symbol without a type is only a label if the function before it runs into it. That is the
// last symbol that is no such one, or else one of the labels since, as a static function looks
// alike.
static struct elf_symbol *owner_of_label(struct binary *binary, struct elf_symbol *label)
{
    const ptrdiff_t most_tried = 16;
    const struct range *extent = ranges_find(extents_of(binary), label->start);
    uint64_t floor = extent ? extent->start : gap_start(binary, label->start);
    struct elf_symbol *first = label;
    while (symbol_may_be_label(first) && first > binary->functions.symbols.items &&
           first[-1].start >= floor)
        first--;
    for (struct elf_symbol *owner = first; owner < label && binary->file; owner++)
        if ((owner == first || label - owner <= most_tried) &&
            (extent || ranges_find(&reach_of(binary, owner)->code, label->start)))
            return owner;
    return label;
}

static struct range likely_bounds(struct binary *binary, uint64_t address)
{
    struct range alone = {address, address + 1, 0};
    if (!binary->file || !ranges_find(&binary->file->code, address))
        return alone;
    uint64_t start = gap_start(binary, address), *number = map_at(&binary->gap_numbers, start, 0);
    if (!*number) {
        array_push(&binary->gaps, gap_functions(rest_of_gap(binary, start)));
        *number = binary->gaps.count;
    }
    const struct range *function = ranges_find(&binary->gaps.items[*number - 1], address);
    return function ? *function : alone;
}

static const struct function_info *function_at(struct binary *binary, uint64_t address)
{
    struct elf_symbol *symbol = find_symbol(binary, address);
    if (symbol && symbol_may_be_label(symbol) && !strchr(symbol->name, '.'))
        symbol = owner_of_label(binary, symbol);
    if (symbol)
        return symtab_function(&binary->functions, symbol);
    symbol = symtab_find(stubs_of(binary), address);
    if (symbol)
        return symtab_function(&binary->stubs, symbol);
    const struct range *extent = ranges_find(extents_of(binary), address);
    struct function_info *function =
        function_unnamed(&binary->arena, binary->name,
                         extent ? extent->value : likely_bounds(binary, address).start);
    function->is_call_helper =
        extent && cancellation_helper_is_at(binary->file, &binary->extents, extent);
    return function;
}

void binary_lookup(struct binary *binary, uint64_t address, struct source_frames *frames)
{
    functions_of(binary);
    frames->count = 0;
    if (binary->debug_info)
        debug_info_lookup(binary->debug_info, address, frames);
    if (!frames->count)
        array_push(frames, ((struct source_frame){.file = ""}));
    struct source_frame *outermost = &frames->items[frames->count - 1];
    if (!outermost->function)
        outermost->function = function_at(binary, address);
}

void binary_lookup_folded(struct binary *binary, uint64_t address, struct source_frames *frames)
{
    binary_lookup(binary, address, frames);
    folding_apply(&binary->folding, address, frames);
}

const char *binary_variable(struct binary *binary, uint64_t address)
{
    if (!binary->has_variables) {
        read_symbols(binary, SYMBOL_DATA, &binary->variables);
        symtab_finish(&binary->variables);
        binary->has_variables = true;
    }
    const struct elf_symbol *symbol = symtab_find(&binary->variables, address);
    if (!symbol)
        return NULL;
    const char *plain = arena_copy(&binary->arena, symbol->name, strcspn(symbol->name, "@"));
    const char *name = arena_adopt(&binary->arena, demangle_full(plain));
    if (address == symbol->start)
        return name;
    return arena_printf(&binary->arena, "%s+0x%" PRIx64, name, address - symbol->start);
}

struct region binary_region(struct binary *binary, uint64_t address)
{
    const struct elf_symbol *symbol = find_symbol(binary, address);
    const struct range *extent = symbol ? NULL : ranges_find(extents_of(binary), address);
    struct region region = {0};
    if (symbol || extent)
        region.start = symbol ? symbol->start : extent->value;
    else
        region.start = gap_start(binary, address);
    if (binary->file)
        region.sets_frame = machine_sets_frame(elf_file_bytes_at(binary->file, region.start));
    return region;
}

struct code binary_function_code(struct binary *binary, uint64_t address)
{
    if (!binary->file || !ranges_find(&binary->file->code, address))
        return (struct code){0};
    const struct elf_symbol *symbol = find_symbol(binary, address);
    const struct range *extent = ranges_find(extents_of(binary), address);
    struct range bounds;
    if (symbol && symbol->size && symbol->start <= address)
        bounds = (struct range){symbol->start, symbol->start + symbol->size, 0};
    else if (extent)
        bounds = (struct range){symbol ? symbol->start : extent->value, extent->end, 0};
    else
        bounds = likely_bounds(binary, address);
    struct code code = elf_file_bytes_at(binary->file, bounds.start);
    if (code.bytes.size > bounds.end - bounds.start)
        code.bytes.size = bounds.end - bounds.start;
    return code;
}

void binary_name_slots(struct binary *binary, struct map *slots)
{
    if (binary->file)
        plt_name_slots(binary->file, functions_of(binary), slots);
}

struct call_instruction binary_call_before(struct binary *binary, uint64_t address)
{
    const struct elf_file *file = binary->file;
    const struct range *section = file ? ranges_find(&file->code, address - 1) : NULL;
    if (!section)
        return (struct call_instruction){CALL_NONE, 0};
    uint64_t size = address - section->start;
    size = size < MACHINE_MAX_CALL_SIZE ? size : MACHINE_MAX_CALL_SIZE;
    struct code code = elf_file_bytes_at(file, address - size);
    if (code.bytes.size < size)
        return (struct call_instruction){CALL_NONE, 0};
    code.bytes.size = size;
    struct call_instruction call = machine_call_before(code);
    if (call.kind != CALL_DIRECT)
        return call;
    if (!ranges_find(&file->code, call.target))
        return (struct call_instruction){CALL_NONE, 0};
    struct plt_stub stub;
    bool leaves = machine_plt_stub(elf_file_bytes_at(file, call.target), &stub);
    return leaves ? (struct call_instruction){CALL_INDIRECT, 0} : call;
}

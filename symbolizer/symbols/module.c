#include "symbols/module.h"

// A damaged dump may make a process its own ancestor.
#define MOST_FORKS 16
#define FOR_SELF_AND_ANCESTORS(each, module)                                    \
    for (size_t forks_ = ((each) = (module), 0); (each) && forks_ < MOST_FORKS; \
         forks_++, (each) = (each)->parent)

enum module_status module_file_status(const struct module *module)
{
    const struct module *each;
    if (module->binary)
        return binary_status(module->binary);
    FOR_SELF_AND_ANCESTORS (each, module)
        if (each->perf_map && perf_map_status(each->perf_map) == MODULE_STATUS_SYMBOLS)
            return MODULE_STATUS_SYMBOLS;
    return module->perf_map ? perf_map_status(module->perf_map) : module->status_at_open;
}

static void open_files(struct symbols *symbols, struct module *module)
{
    if (module->status_at_open != MODULE_STATUS_UNUSED)
        return;
    struct search search = {&symbols->options, &module->identity, &module->file_warnings,
                            status_has_names(module->packed.status)};
    if (module->kind == MODULE_JIT)
        module->perf_map = perf_map_open(&module->owner, symbols->options.sysroot, search.warnings);
    else if (module->kind != MODULE_UNKNOWN)
        module->binary = binary_open(&search);
    module->status_at_open = MODULE_STATUS_MISSING;
    module->status_at_open = module_file_status(module);
}

struct binary *module_binary(struct symbols *symbols, struct module *module)
{
    if (module->kind != MODULE_WITH_BUILD_ID && module->kind != MODULE_WITHOUT_BUILD_ID)
        return NULL;
    open_files(symbols, module);
    return module->binary;
}

static void read_binary_fact(struct symbols *symbols, struct binary *binary, struct fact *fact)
{
    struct source_frames *frames = &symbols->scratch;
    switch (fact->kind) {
    case FACT_CODE:
        binary_lookup_folded(binary, fact->address, frames);
        fact->code.frames =
            arena_copy(&symbols->arena, frames->items, frames->count * sizeof *frames->items);
        fact->code.count = frames->count;
        break;
    case FACT_VARIABLE:
        fact->variable = binary_variable(binary, fact->address);
        break;
    case FACT_REGION:
        fact->region = binary_region(binary, fact->address);
        break;
    case FACT_CALL:
        fact->call = binary_call_before(binary, fact->address);
        break;
    }
}

// An ancestor whose record was not read has no known map.
static const struct function_info *find_jit_function(struct symbols *symbols, struct module *module,
                                                     uint64_t address, uint64_t *start)
{
    const struct function_info *function = NULL;
    struct module *each;
    FOR_SELF_AND_ANCESTORS (each, module) {
        if (!function && each->public.is_jit)
            open_files(symbols, each);
        if (!function && each->perf_map)
            function = perf_map_find(each->perf_map, address, start);
    }
    return function;
}

// Code outside any binary has no bounds to group it by, so what no perf map names is one function.
static void read_jit_fact(struct symbols *symbols, struct module *module, struct fact *fact)
{
    uint64_t start = 0;
    const struct function_info *function =
        find_jit_function(symbols, module, fact->address, &start);
    if (fact->kind == FACT_REGION)
        fact->region.start = start;
    if (fact->kind != FACT_CODE)
        return;
    if (!function) {
        struct function_info *unnamed = function_from_name(&symbols->arena, module->public.name);
        unnamed->is_named = false;
        function = unnamed;
    }
    struct source_frame frame = {.function = function, .file = ""};
    fact->code.frames = arena_copy(&symbols->arena, &frame, sizeof frame);
    fact->code.count = 1;
}

static struct fact read_fact(struct symbols *symbols, struct module *module, enum fact_kind kind,
                             uint64_t address)
{
    struct fact fact;
    memset(&fact, 0, sizeof fact);
    fact.kind = kind;
    fact.address = address;
    open_files(symbols, module);
    module->uses_files = true;
    if (module->binary)
        read_binary_fact(symbols, module->binary, &fact);
    else
        read_jit_fact(symbols, module, &fact);
    return fact;
}

// Debug information may have turned up since the dump was packed. A perf map that turns up later is
// more likely another process's.
static bool files_know_more(struct symbols *symbols, struct module *module, enum fact_kind kind)
{
    if (module->packed.status == MODULE_STATUS_DEBUG_INFO || module->kind == MODULE_JIT ||
        (kind != FACT_CODE && kind != FACT_VARIABLE))
        return false;
    open_files(symbols, module);
    return status_is_better(module->status_at_open, module->packed.status);
}

static bool has_name(const struct fact *fact)
{
    return fact->kind == FACT_CODE ? fact->code.frames[0].function->is_named : !!fact->variable;
}

static struct answer find_answer(struct symbols *symbols, struct module *module,
                                 enum fact_kind kind, uint64_t address)
{
    const uint64_t *entry = map_find(&module->packed.facts, address, kind);
    const struct fact *packed = entry ? (const struct fact *)(uintptr_t)*entry : NULL;
    if (!packed || files_know_more(symbols, module, kind)) {
        struct fact fact = read_fact(symbols, module, kind, address);
        // A debug file without its binary knows no PLT stubs or unwind ranges.
        if (!packed || has_name(&fact))
            return (struct answer){fact, .is_from_files = true, .replaces_packed = packed};
    }
    module->public.is_packed = true;
    return (struct answer){.fact = *packed};
}

void module_update_status(struct module *module)
{
    enum module_status status =
        module->uses_files ? module_file_status(module) : MODULE_STATUS_UNUSED;
    const struct warnings *warnings = &module->file_warnings;
    if (status_is_better(module->packed.status, status)) {
        // Files that are used in spite of that are used for addresses newer than the packing.
        if (!module->uses_files || !warnings->count)
            warnings = &module->packed.warnings;
        status = module->packed.status;
    }
    module->public.status = status;
    module->public.warnings = (const char **)warnings->items;
    module->public.warning_count = warnings->count;
}

void module_note_use(struct symbols *symbols, struct module *module)
{
    if (!module->is_in_use)
        array_push(&symbols->used_modules, module);
    module->is_in_use = true;
}

struct answer *module_answer(struct symbols *symbols, struct module *module, enum fact_kind kind,
                             uint64_t address)
{
    const uint64_t *index = map_find(&module->answer_index, address, kind);
    if (index)
        return &module->answers.items[*index];
    module_note_use(symbols, module);
    struct answer answer = find_answer(symbols, module, kind, address);
    *map_at(&module->answer_index, address, kind) = module->answers.count;
    array_push(&module->answers, answer);
    module_update_status(module);
    return &module->answers.items[module->answers.count - 1];
}

// Reading all again would take more memory at every refresh.
static bool is_outdated(struct symbols *symbols, struct module *module, const struct fact *fact)
{
    uint64_t start = 0;
    const struct function_info *function =
        find_jit_function(symbols, module, fact->address, &start);
    if (fact->kind == FACT_REGION)
        return start != fact->region.start;
    return fact->kind == FACT_CODE && function && function != fact->code.frames->function;
}

void module_refresh(struct symbols *symbols, struct module *module)
{
    if (!module->perf_map)
        return;
    const struct module *each;
    bool has_grown = false;
    FOR_SELF_AND_ANCESTORS (each, module)
        has_grown |= each->has_map_grown;
    for (size_t i = 0; has_grown && i < module->answers.count; i++) {
        struct answer *answer = &module->answers.items[i];
        const struct fact *fact = &answer->fact;
        if (answer->is_from_files && is_outdated(symbols, module, fact))
            *answer = (struct answer){read_fact(symbols, module, fact->kind, fact->address),
                                      .is_from_files = true};
    }
    module_update_status(module);
}

void module_forget(struct module *module)
{
    array_free(&module->answers);
    map_free(&module->answer_index);
    map_free(&module->packed.facts);
    warnings_free(&module->packed.warnings);
    module->packed.status = MODULE_STATUS_UNUSED;
    module->uses_files = module->public.is_packed = false;
    module->public.status = MODULE_STATUS_UNUSED;
    module->public.warning_count = 0;
}

void module_free(struct module *module)
{
    module_forget(module);
    binary_close(module->binary);
    perf_map_close(module->perf_map);
    warnings_free(&module->file_warnings);
    array_free(&module->identity.paths);
    array_free(&module->lines);
    map_free(&module->line_addresses);
    free(module);
}

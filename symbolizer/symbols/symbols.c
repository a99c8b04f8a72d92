#include "symbols/symbols.h"

#include "symbols/cancellation.h"
#include "symbols/debian.h"
#include "symbols/fields.h"
#include "symbols/module.h"
#include "symbols/paths.h"

struct symbols *symbols_create(const struct symbols_options *options)
{
    struct symbols *symbols = mem_alloc(1, sizeof *symbols);
    if (!options)
        return symbols;
    const char **directories =
        arena_alloc(&symbols->arena, options->debug_dir_count + 1, sizeof *directories);
    for (size_t i = 0; i < options->debug_dir_count; i++)
        directories[i] = arena_strdup(&symbols->arena, options->debug_dirs[i]);
    symbols->options = (struct symbols_options){
        .debug_dirs = directories,
        .debug_dir_count = options->debug_dir_count,
        .sysroot = options->sysroot ? arena_strdup(&symbols->arena, options->sysroot) : NULL,
        .copies = options->copies,
        .is_offline = options->is_offline,
    };
    return symbols;
}

struct symbols *symbols_share(struct symbols *symbols)
{
    symbols->sharers++;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols || symbols->sharers--)
        return;
    for (size_t i = 0; i < symbols->modules_by_key.count; i++)
        module_free(symbols->modules_by_key.items[i]);
    array_free(&symbols->modules_by_key);
    array_free(&symbols->listed_modules);
    array_free(&symbols->used_modules);
    interner_free(&symbols->packed_values);
    interner_free(&symbols->module_keys);
    map_free(&symbols->functions);
    interner_free(&symbols->source_paths);
    array_free(&symbols->tidy_paths);
    array_free(&symbols->scratch);
    arena_free(&symbols->arena);
    free(symbols);
}

struct module *symbols_module_by_key(struct symbols *symbols, struct bytes key)
{
    uint32_t number = intern(&symbols->module_keys, key.data, key.size);
    if (number == symbols->modules_by_key.count) {
        struct module *module = mem_alloc(1, sizeof *module);
        module->key_number = number;
        module->key =
            (struct bytes){(const uint8_t *)interner_text(&symbols->module_keys, number), key.size};
        array_push(&symbols->modules_by_key, module);
    }
    return symbols->modules_by_key.items[number];
}

static int compare_key_numbers(const void *left, const void *right)
{
    const struct module *const *a = left, *const *b = right;
    return COMPARE((*a)->key_number, (*b)->key_number);
}

struct module_list symbols_take_used_modules(struct symbols *symbols)
{
    struct module_list used = symbols->used_modules;
    symbols->used_modules = (struct module_list){0};
    for (size_t i = 0; i < used.count; i++)
        used.items[i]->is_in_use = false;
    array_sort(&used, compare_key_numbers);
    return used;
}

struct module *symbols_list_module(struct symbols *symbols, struct buffer *key, const char *path)
{
    struct module *module = symbols_module_by_key(symbols, bytes_of_buffer(key));
    buffer_free(key);
    if (module->is_listed)
        return module;
    module->is_listed = true;
    module->kind = module->key.data[0];
    module->public.id = (uint32_t)symbols->listed_modules.count;
    module->public.path = arena_strdup(&symbols->arena, path);
    module->public.name = path_base_name(module->public.path);
    array_push(&symbols->listed_modules, module);
    return module;
}

// Copies in several places are one module. One under another name is not, since unnamed code is
// called after its file.
static struct buffer key_of_binary(const struct module_record *record, const char *path)
{
    struct buffer key = {0};
    if (record->build_id.size) {
        append_varint(&key, MODULE_WITH_BUILD_ID);
        append_bytes(&key, record->build_id);
        append_bytes(&key, bytes_of_text(path_base_name(path)));
    } else {
        append_varint(&key, MODULE_WITHOUT_BUILD_ID);
        append_varint(&key, record->file_size);
        append_varint(&key, record->file_mtime_ns);
        append_bytes(&key, bytes_of_text(path));
    }
    return key;
}

static void add_path(struct symbols *symbols, struct text_list *paths, const char *path)
{
    const size_t limit = 16;
    for (size_t i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], path) == 0)
            return;
    if (paths->count < limit)
        array_push(paths, arena_strdup(&symbols->arena, path));
}

struct symbol_module *symbols_add_module(struct symbols *symbols,
                                         const struct module_record *record)
{
    char *path = record->path.size && record->path.data[0]
                     ? mem_strndup((const char *)record->path.data, record->path.size)
                     : mem_strdup(record->flags & MODULE_VDSO ? "[vdso]" : "[unknown]");
    struct buffer key = key_of_binary(record, path);
    struct module *module = symbols_list_module(symbols, &key, path);
    struct binary_identity *identity = &module->identity;
    if (!identity->paths.count) {
        struct bytes id = record->build_id;
        identity->build_id = (struct bytes){
            id.size ? arena_copy(&symbols->arena, id.data, id.size) : module->key.data, id.size};
        identity->file_size = record->file_size;
        identity->file_mtime_ns = record->file_mtime_ns;
        identity->is_vdso = record->flags & MODULE_VDSO;
        module->public.build_id = identity->build_id;
    }
    module->public.flags |= record->flags;
    add_path(symbols, &identity->paths, path);
    free(path);
    return &module->public;
}

void symbols_name_program(struct symbols *symbols, struct symbol_module *program, const char *name)
{
    struct module *module = module_of(program);
    if (strcmp(program->name, name) != 0)
        program->name =
            module->was_run ? path_base_name(program->path) : arena_strdup(&symbols->arena, name);
    module->was_run = true;
}

static struct buffer key_of_process(uint64_t image_id)
{
    struct buffer key = {0};
    append_varint(&key, MODULE_JIT);
    append_varint(&key, image_id);
    return key;
}

struct symbol_module *symbols_add_process(struct symbols *symbols, uint64_t image_id,
                                          const struct process_record *record)
{
    struct buffer key = key_of_process(image_id);
    struct module *module = symbols_list_module(symbols, &key, "[jit]");
    if (module->public.is_jit)
        return &module->public;
    module->owner =
        (struct map_owner){record->pid, record->uid, record->realtime_ns - record->age_ns};
    module->public.is_jit = true;
    if (record->parent_image) {
        key = key_of_process(record->parent_image);
        module->parent = symbols_module_by_key(symbols, bytes_of_buffer(&key));
        buffer_free(&key);
    }
    return &module->public;
}

struct symbol_module *symbols_unknown_module(struct symbols *symbols)
{
    struct buffer key = {0};
    append_varint(&key, MODULE_UNKNOWN);
    return &symbols_list_module(symbols, &key, "[unknown]")->public;
}

const char *symbols_source_path(struct symbols *symbols, const char *path)
{
    uint32_t number = intern_text(&symbols->source_paths, path);
    if (number == symbols->tidy_paths.count)
        array_push(&symbols->tidy_paths, arena_adopt(&symbols->arena, path_tidy_source(path)));
    return symbols->tidy_paths.items[number];
}

const struct symbol_function *symbols_function(struct symbols *symbols, struct module *module,
                                               const struct function_info *info)
{
    uint32_t id = (uint32_t)symbols->functions.count;
    uint64_t *known = map_at(&symbols->functions, info->identity, module->public.id);
    if (!*known) {
        struct symbol_function function = {
            .id = id,
            .module = &module->public,
            .name = info->name,
            .short_name = info->short_name,
            .linkage_name = info->linkage_name,
            .file = symbols_source_path(symbols, info->file),
            .line = info->line,
            .is_named = info->is_named,
            .is_ambiguous = info->is_ambiguous,
            .is_scripted = info->is_scripted,
            .members = info->members,
            .member_count = info->member_count,
            .possible_twins = info->possible_twins,
            .is_call_helper = info->is_call_helper || cancellation_helper_has_name(info->name),
        };
        const char *file_name = path_base_name(module->public.path);
        if (!info->is_named && module->was_run && text_starts_with(info->name, file_name))
            function.name = function.short_name = arena_printf(
                &symbols->arena, "%s%s", module->public.name, info->name + strlen(file_name));
        *known = (uintptr_t)arena_copy(&symbols->arena, &function, sizeof function);
    }
    return (const struct symbol_function *)(uintptr_t)*known;
}

struct symbol_chain symbols_resolve(struct symbols *symbols, struct symbol_module *public,
                                    frame_t frame)
{
    struct module *module = module_of(public);
    if (public->is_interpreted)
        return (struct symbol_chain){module->lines.items[frame_address(frame) - 1], 1};
    struct answer *answer = module_answer(symbols, module, FACT_CODE, frame_code_address(frame));
    if (answer->chain.count)
        return answer->chain;
    size_t count = answer->fact.code.count;
    struct symbol_frame *frames = arena_alloc(&symbols->arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        const struct source_frame *source = &answer->fact.code.frames[i];
        frames[i] = (struct symbol_frame){symbols_function(symbols, module, source->function),
                                          symbols_source_path(symbols, source->file), source->line};
    }
    answer->chain = (struct symbol_chain){frames, (uint32_t)count};
    return answer->chain;
}

const char *symbols_resolve_data(struct symbols *symbols, struct symbol_module *module,
                                 frame_t frame)
{
    if (module->is_jit || module->is_interpreted)
        return NULL;
    return module_answer(symbols, module_of(module), FACT_VARIABLE, frame_address(frame))
        ->fact.variable;
}

const char *symbols_debug_package(struct symbols *symbols, const struct symbol_module *public)
{
    struct module *module = symbols->listed_modules.items[public->id];
    if (!module->debug_package) {
        char *package = debian_debug_package(public->path, symbols->options.sysroot);
        module->debug_package = package ? arena_adopt(&symbols->arena, package) : "";
    }
    return *module->debug_package ? module->debug_package : NULL;
}

void symbols_refresh(struct symbols *symbols)
{
    for (size_t i = 0; i < symbols->listed_modules.count; i++) {
        struct module *module = symbols->listed_modules.items[i];
        module->has_map_grown = module->perf_map && perf_map_refresh(module->perf_map);
    }
    for (size_t i = 0; i < symbols->listed_modules.count; i++)
        module_refresh(symbols, symbols->listed_modules.items[i]);
}

size_t symbols_module_count(const struct symbols *symbols)
{
    return symbols->listed_modules.count;
}

struct symbol_module *symbols_module(const struct symbols *symbols, size_t id)
{
    return &symbols->listed_modules.items[id]->public;
}

const char *module_status_name(enum module_status status)
{
    static const char *const names[MODULE_STATUS_COUNT] = {
        "unused", "debug-info", "symbols", "stripped", "stale", "missing", "unreadable",
    };
    return names[status];
}

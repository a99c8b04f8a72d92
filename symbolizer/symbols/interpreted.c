// The modules of interpreted code. The dump names their lines itself, so they have no files to open
// and nothing to pack.
#include "base/file.h"
#include "symbols/fields.h"
#include "symbols/module.h"

struct symbol_module *symbols_add_language(struct symbols *symbols, const char *language)
{
    struct buffer key = {0};
    append_varint(&key, MODULE_INTERPRETED);
    append_bytes(&key, bytes_of_text(language));
    char *path = mem_printf("[%s]", language);
    struct symbol_module *module = &symbols_list_module(symbols, &key, path)->public;
    free(path);
    module->is_interpreted = true;
    module->status = MODULE_STATUS_DEBUG_INFO;
    return module;
}

static uint64_t identity_of(const struct interpreted_line *line)
{
    uint64_t identity = identity_with_text(IDENTITY_START, line->name);
    return identity_with_number(identity_with_text(identity, line->path), line->first_line);
}

uint64_t symbols_add_line(struct symbols *symbols, struct symbol_module *public,
                          const struct interpreted_line *line)
{
    struct module *module = module_of(public);
    uint64_t identity = identity_of(line);
    uint64_t *address = map_at(&module->line_addresses, identity, line->line);
    if (*address)
        return *address;
    const char *name =
        arena_printf(&symbols->arena, "%s (%s)", line->name, path_base_name(line->path));
    struct function_info info = {.identity = identity,
                                 .name = name,
                                 .short_name = name,
                                 .linkage_name = arena_strdup(&symbols->arena, line->name),
                                 .file = line->path,
                                 .line = line->first_line,
                                 .is_named = true,
                                 .is_scripted = true};
    const struct symbol_function *function = symbols_function(symbols, module, &info);
    struct symbol_frame frame = {function, function->file, line->line};
    array_push(&module->lines, arena_copy(&symbols->arena, &frame, sizeof frame));
    return *address = module->lines.count;
}

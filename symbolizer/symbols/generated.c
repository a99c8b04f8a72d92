// Generated code that the agent named as it sampled it.
#include "symbols/fields.h"
#include "symbols/generated_names.h"
#include "symbols/module.h"

struct symbol_chain symbols_resolve_generated(struct symbols *symbols, const char *name)
{
    struct buffer key = {0};
    append_varint(&key, MODULE_GENERATED);
    struct module *module = symbols_list_module(symbols, &key, "[jit]");
    module->public.is_jit = module->public.is_named_in_dump = true;
    module->public.status = MODULE_STATUS_SYMBOLS;
    uint64_t *known = map_at(&module->line_addresses, identity_with_text(IDENTITY_START, name), 0);
    if (!*known) {
        const struct function_info *info =
            function_of_generated(&symbols->arena, arena_strdup(&symbols->arena, name));
        struct symbol_frame frame = {symbols_function(symbols, module, info), "", 0};
        array_push(&module->lines, arena_copy(&symbols->arena, &frame, sizeof frame));
        *known = module->lines.count;
    }
    return (struct symbol_chain){module->lines.items[*known - 1], 1};
}

#include "symbols/code.h"

#include "symbols/module.h"

#include <inttypes.h>

bool symbols_function_code(struct symbols *symbols, const struct symbol_module *public,
                           uint64_t address, struct code *ret, struct error *err)
{
    struct module *module = symbols->listed_modules.items[public->id];
    struct binary *binary = module_binary(symbols, module);
    if (!binary)
        return error_set(err, "%s code is in no file, and a dump does not hold machine code",
                         public->is_interpreted ? "interpreted" : "generated");
    *ret = binary_function_code(binary, address);
    if (ret->bytes.size)
        return true;
    enum module_status status = module_file_status(module);
    return error_set(err,
                     "the code at 0x%" PRIx64
                     " of %s cannot be read, as that file is %s and a dump "
                     "does not hold machine code; name a copy's directory with --debug-dir",
                     address, public->path,
                     status >= MODULE_STATUS_STALE ? module_status_name(status) : "missing");
}

void symbols_name_slots(struct symbols *symbols, const struct symbol_module *module,
                        struct map *slots)
{
    struct binary *binary = module_binary(symbols, symbols->listed_modules.items[module->id]);
    if (binary && slots->count)
        binary_name_slots(binary, slots);
}

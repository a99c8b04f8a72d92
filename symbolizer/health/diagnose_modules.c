#include "health/parts.h"

#define NOTABLE_SHARE 0.01
#define BAD_UNNAMED 0.05

enum {
    MAX_MODULES_NAMED = 4,
    MAX_MODULE_WARNINGS = 5,
};

struct module_list {
    const struct profile_module **items;
    size_t count, capacity;
};

static int compare_by_weight(const void *a, const void *b)
{
    const struct profile_module *x = *(const struct profile_module *const *)a;
    const struct profile_module *y = *(const struct profile_module *const *)b;
    return x->self_weight != y->self_weight ? COMPARE(y->self_weight, x->self_weight)
                                            : COMPARE(x, y);
}

static void pass_on_warnings(const struct diagnosis *d, const struct module_list *modules)
{
    size_t count = 0;
    for (size_t i = 0; i < modules->count; i++) {
        const struct symbol_module *source = modules->items[i]->source;
        for (size_t k = 0; k < source->warning_count; k++)
            if (count++ < MAX_MODULE_WARNINGS)
                diagnosis_add(d, d->warnings, "%s.", source->warnings[k]);
    }
    if (count > MAX_MODULE_WARNINGS)
        diagnosis_add(d, d->warnings,
                      "There are %zu more such problems; 'sampler info' lists them.",
                      count - MAX_MODULE_WARNINGS);
}

// Nobody can rebuild the vDSO, and JIT code has remarks of its own.
static bool could_have_debug_info(const struct profile_module *module)
{
    return (module->status == MODULE_STATUS_SYMBOLS || module->status == MODULE_STATUS_STRIPPED) &&
           !module->is_jit && !(module->source->flags & MODULE_VDSO);
}

static void name_those_without_debug_info(const struct diagnosis *d,
                                          const struct module_list *modules)
{
    const struct profile *profile = d->profile;
    struct buffer names = {0}, packages = {0};
    for (size_t i = 0, named = 0; i < modules->count && named < MAX_MODULES_NAMED; i++) {
        const struct profile_module *module = modules->items[i];
        if (!could_have_debug_info(module) ||
            share_of(module->self_weight, profile->total.weight) < NOTABLE_SHARE)
            continue;
        buffer_printf(&names, "%s%s (%s%s)", named++ ? ", " : "", module->name,
                      module->status == MODULE_STATUS_STRIPPED ? "stripped, " : "",
                      format_percent(module->self_weight, profile->total.weight).text);
        const char *package = symbols_debug_package(d->recording->catalog.symbols, module->source);
        if (package && !strstr(buffer_text(&packages), package))
            buffer_printf(&packages, "%s%s", packages.size ? ", " : " (", package);
    }
    buffer_append_text(&packages, packages.size ? ")" : "");
    bool lacks_names = share_of(d->health->unnamed_samples, d->health->samples) >= BAD_UNNAMED;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (names.size)
        diagnosis_add(d, d->notes,
                      "No debug info for %s. For %s, build with -g, install debug packages%s, or "
                      "use --debug-dir%s.",
                      names.data, lacks_names ? "names and lines" : "lines and inlined frames",
                      buffer_text(&packages), servers && *servers ? "" : " or DEBUGINFOD_URLS");
    buffer_free(&names);
    buffer_free(&packages);
}

void diagnose_modules(const struct diagnosis *d)
{
    struct module_list modules = {0};
    for (size_t i = 1; i < d->profile->modules.count; i++)
        array_push(&modules, &d->profile->modules.items[i]);
    array_sort(&modules, compare_by_weight);
    pass_on_warnings(d, &modules);
    name_those_without_debug_info(d, &modules);
    array_free(&modules);
}

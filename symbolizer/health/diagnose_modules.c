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
    struct buffer names = {0};
    for (size_t i = 0, named = 0; i < modules->count && named < MAX_MODULES_NAMED; i++) {
        const struct profile_module *module = modules->items[i];
        if (could_have_debug_info(module) &&
            share_of(module->self_weight, profile->total.weight) >= NOTABLE_SHARE)
            buffer_printf(&names, "%s%s (%s%s)", named++ ? ", " : "", module->name,
                          module->status == MODULE_STATUS_STRIPPED ? "stripped, " : "",
                          format_percent(module->self_weight, profile->total.weight).text);
    }
    bool lacks_names = share_of(d->health->unnamed_samples, d->health->samples) >= BAD_UNNAMED;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (names.size)
        diagnosis_add(d, d->notes,
                      "No debug info for %s. For %s, build with -g, install debug packages, or "
                      "use --debug-dir%s.",
                      names.data, lacks_names ? "names and lines" : "lines and inlined frames",
                      servers && *servers ? "" : " or DEBUGINFOD_URLS");
    buffer_free(&names);
}

// A perf map that was refused has its own warning.
static void explain_unnamed_jit_code(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        const struct profile_function *leaf =
            &profile->functions.items[profile_leaf(profile, row->stack)->function];
        const struct profile_module *module = &profile->modules.items[leaf->module];
        if (module->is_jit && !leaf->is_named && !module->source->warning_count)
            weight += row->amount.weight;
    }
    if (share_of(weight, profile->total.weight) >= NOTABLE_SHARE)
        diagnosis_add(d, d->notes,
                      "No names for JIT code (%s). Have the runtime list it in /tmp/perf-PID.map: "
                      "node --perf-basic-prof, or java -XX:+UnlockDiagnosticVMOptions "
                      "-XX:+DumpPerfMapAtExit.",
                      format_percent(weight, profile->total.weight).text);
}

void diagnose_modules(const struct diagnosis *d)
{
    struct module_list modules = {0};
    for (size_t i = 1; i < d->profile->modules.count; i++)
        array_push(&modules, &d->profile->modules.items[i]);
    array_sort(&modules, compare_by_weight);
    pass_on_warnings(d, &modules);
    name_those_without_debug_info(d, &modules);
    explain_unnamed_jit_code(d);
    array_free(&modules);
}

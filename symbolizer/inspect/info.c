#include "inspect/info.h"

static int compare_summaries(const void *a, const void *b)
{
    const struct module_summary *x = a, *y = b;
    return x->self_weight != y->self_weight ? COMPARE(y->self_weight, x->self_weight)
                                            : COMPARE(x->module->id, y->module->id);
}

// A module tells where its names come from only once it has been asked for one.
static void ask_modules_of_other_events(struct recording *recording)
{
    struct catalog *catalog = &recording->catalog;
    const struct stack_tree *stacks = &recording->tally.stacks.tree;
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const struct symbol_module *module =
            catalog->sites.items[stacks->nodes.items[i].frame].module;
        if (module && module->status == MODULE_STATUS_UNUSED && !(module->flags & MODULE_AGENT))
            catalog_resolve(catalog, stacks->nodes.items[i].frame);
    }
}

struct module_summaries info_modules(struct recording *recording, const struct profile *profile)
{
    const struct catalog *catalog = &recording->catalog;
    ask_modules_of_other_events(recording);
    struct module_summaries list = {0};
    size_t count = symbols_module_count(catalog->symbols);
    bool *is_listed = mem_alloc(count, sizeof *is_listed);
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *used = &profile->modules.items[i];
        array_push(&list, ((struct module_summary){used->source, used->status, used->self_weight}));
        is_listed[used->source->id] = true;
    }
    for (size_t id = 0; id < count; id++) {
        const struct symbol_module *module = symbols_module(catalog->symbols, id);
        if (!is_listed[id] && catalog_first_load(catalog, module))
            array_push(&list, ((struct module_summary){module, module->status, 0}));
    }
    free(is_listed);
    array_sort(&list, compare_summaries);
    return list;
}

struct event_total info_process_total(const struct catalog *catalog, size_t process)
{
    struct event_total total = {.weight = process_cpu_time(catalog, process)};
    for (uint32_t i = catalog->processes.items[process].first_image; i != NO_INDEX;
         i = catalog->images.items[i].next)
        total.samples += catalog->images.items[i].samples;
    return total;
}

const char *info_timers(const struct catalog *catalog)
{
    static const char *const names[] = {
        [0] = "",
        [TIMER_SOURCE_POSIX] = "posix",
        [TIMER_SOURCE_PERF] = "perf",
        [TIMER_SOURCE_POSIX | TIMER_SOURCE_PERF] = "posix,perf",
    };
    uint64_t sources = 0;
    for (size_t i = 0; i < catalog->images.count; i++)
        sources |= catalog->images.items[i].status.timer_sources;
    return names[sources % COUNT_OF(names)];
}

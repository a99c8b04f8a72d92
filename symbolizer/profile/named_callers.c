#include "profile/named_callers.h"

#include "base/map.h"
#include "base/text.h"

// By stack. libc's own frames only start threads and programs, or pass on a callback.
static const char **find_innermost_names(const struct profile *profile)
{
    const char **names = mem_alloc(profile->stacks.count, sizeof *names);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        const struct profile_function *function =
            &profile->functions.items[profile_leaf(profile, stack)->function];
        const char *outer = names[profile->stacks.items[stack].caller];
        bool says_more =
            function->is_named && !function->is_synthetic &&
            !text_starts_with(profile->modules.items[function->module].name, "libc.so");
        names[stack] = says_more ? function->label : outer ? outer : function->creator;
    }
    return names;
}

const char **named_callers(const struct profile *profile)
{
    const char **names = find_innermost_names(profile);
    const char **callers = mem_alloc(profile->functions.count, sizeof *callers);
    uint64_t *most = mem_alloc(profile->functions.count, sizeof *most);
    uint64_t *weights = mem_alloc(profile->stacks.count, sizeof *weights);
    struct map sums = {0};
    for (size_t row = 0; row < profile->rows.count; row++)
        weights[profile->rows.items[row].stack] += profile->rows.items[row].amount.weight;
    for (uint32_t stack = (uint32_t)profile->stacks.count; --stack;) {
        uint32_t id = profile_leaf(profile, stack)->function;
        const struct profile_function *function = &profile->functions.items[id];
        weights[profile->stacks.items[stack].caller] += weights[stack];
        if (function->is_named || profile->modules.items[function->module].is_jit || !names[stack])
            continue;
        uint64_t sum = *map_at(&sums, (uintptr_t)names[stack], id) += weights[stack];
        if (sum > most[id]) {
            most[id] = sum;
            callers[id] = names[stack];
        }
    }
    map_free(&sums);
    free(weights);
    free(most);
    free((void *)names);
    return callers;
}

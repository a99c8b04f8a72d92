#include "profile/named_callers.h"

#include "base/map.h"
#include "base/text.h"

bool needs_named_caller(const struct profile *profile, const struct profile_function *function)
{
    return !function->is_named && !profile->modules.items[function->module].is_jit;
}

// libc's own frames only start threads and programs, or pass on a callback.
bool is_telling_caller(const struct profile *profile, const struct profile_function *function)
{
    return function->is_named && !function->is_synthetic &&
           !text_starts_with(profile->modules.items[function->module].name, "libc.so");
}

// By stack.
static const char **find_innermost_names(const struct profile *profile)
{
    const char **names = mem_alloc(profile->stacks.count, sizeof *names);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        const struct profile_function *function =
            &profile->functions.items[profile_leaf(profile, stack)->function];
        const char *outer = names[profile->stacks.items[stack].caller];
        names[stack] = is_telling_caller(profile, function) ? function->label
                       : outer                              ? outer
                                                            : function->creator;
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
        weights[profile->stacks.items[stack].caller] += weights[stack];
        if (!names[stack] || !needs_named_caller(profile, &profile->functions.items[id]))
            continue;
        uint64_t sum = *map_at(&sums, (uintptr_t)names[stack], id) += weights[stack];
        if (sum > most[id] || (sum && sum == most[id] && strcmp(names[stack], callers[id]) < 0)) {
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

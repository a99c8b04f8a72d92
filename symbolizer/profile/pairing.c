#include "profile/pairing.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <string.h>

static void find_shared_names(struct pairing *pairing, const struct profile *profile)
{
    struct interner names = {0};
    struct text_list first_files = {0}; // by name
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        uint32_t name = intern_text(&names, function->full_name);
        if (name >= first_files.count)
            array_push(&first_files, function->file);
        // Nothing that outlasts an edit tells apart two lambdas of one file.
        else if (!function->is_scripted || function->file != first_files.items[name])
            intern_text(&pairing->shared_names, function->full_name);
    }
    array_free(&first_files);
    interner_free(&names);
}

void pairing_init(struct pairing *pairing, const struct profile *before,
                  const struct profile *after, size_t run_count)
{
    *pairing = (struct pairing){.sides = {[SIDE_OLD] = before, [SIDE_NEW] = after},
                                .has_several_runs = run_count > SIDE_COUNT};
    find_shared_names(pairing, before);
    find_shared_names(pairing, after);
}

void pairing_free(struct pairing *pairing)
{
    array_free(&pairing->pairs);
    interner_free(&pairing->keys);
    interner_free(&pairing->texts);
    interner_free(&pairing->shared_names);
}

enum namesakes {
    SAME_BUILD = 1 << 0,
    OTHER_BUILD = 1 << 1,
};

static unsigned find_namesakes(const struct profile_module *module, const struct profile *profile)
{
    unsigned found = 0;
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *candidate = &profile->modules.items[i];
        if (strcmp(candidate->name, module->name) != 0)
            continue;
        bool is_same = *module->build_id
                           ? strcmp(candidate->build_id, module->build_id) == 0
                           : !module->is_jit && candidate->file_mtime_ns == module->file_mtime_ns;
        found |= is_same ? SAME_BUILD : OTHER_BUILD;
    }
    return found;
}

// Whether other runs have this module as another build, where addresses mean other code.
static bool was_rebuilt(const struct pairing *pairing, enum side side,
                        const struct profile_module *module)
{
    unsigned opposite = find_namesakes(module, pairing->sides[!side]);
    if (!pairing->has_several_runs)
        return opposite == OTHER_BUILD;
    return (opposite | find_namesakes(module, pairing->sides[side])) & OTHER_BUILD;
}

// The program's own file may be called anything, such as app.old and app.new.
static void append_whereabouts(struct buffer *key, const struct profile_function *function,
                               const struct profile_module *module)
{
    buffer_printf(key, "\n%s\n%s",
                  (function->is_scripted ? path_last_two_parts : path_base_name)(function->file),
                  module->is_main ? "" : module->name);
    // A mangled name says no more than the full one, and Rust's change with every build.
    if (!is_mangled(function->linkage_name) &&
        !text_starts_with(function->linkage_name, function->name))
        buffer_printf(key, "\n%s", function->linkage_name);
}

// `*ret_name` is what this function would call the pair.
static uint32_t find_pair(struct pairing *pairing, enum side side, const struct profile *profile,
                          const struct profile_function *function, const char **ret_name)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    bool is_pooled =
        !function->is_named && !function->is_synthetic && was_rebuilt(pairing, side, module);
    struct buffer key = {0};
    if (is_pooled) {
        buffer_printf(&key, "[unnamed in %s]", module->name);
    } else {
        buffer_append_text(&key, function->full_name);
        if (interner_find(&pairing->shared_names, key.data, key.size) != INTERN_ABSENT)
            append_whereabouts(&key, function, module);
    }
    uint32_t number = intern_text(&pairing->keys, buffer_text(&key));
    if (number == pairing->pairs.count)
        array_push(&pairing->pairs, ((struct pair){0}));
    buffer_free(&key);
    *ret_name = is_pooled ? interner_text(&pairing->keys, number) : function->label;
    return number;
}

uint32_t pairing_number(struct pairing *pairing, enum side side, const struct profile *profile,
                        uint32_t function)
{
    const char *unused;
    return find_pair(pairing, side, profile, &profile->functions.items[function], &unused);
}

uint32_t pairing_add(struct pairing *pairing, enum side side, const struct profile *profile,
                     uint32_t function)
{
    const struct profile_function *added = &profile->functions.items[function];
    const char *name;
    uint32_t number = find_pair(pairing, side, profile, added, &name);
    struct pair *pair = &pairing->pairs.items[number];
    // A label is unique only in its own profile, and the longer one says more.
    if (!pair->name || strlen(name) > strlen(pair->name))
        pair->name = intern_copy(&pairing->texts, name);
    pair->module = intern_copy(&pairing->texts, profile->modules.items[added->module].name);
    return number;
}

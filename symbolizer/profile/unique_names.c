#include "profile/unique_names.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/stack_tree.h"

enum qualifier {
    BY_NAME,
    BY_SIGNATURE,
    BY_MODULE,
    BY_FILE,
    BY_LINE,
    QUALIFIER_COUNT,
};

enum {
    LONGEST_SIGNATURE = 60 // beyond the name
};

// Its name has the file in it already.
static void write_scripted(const struct profile_function *function, enum qualifier qualifier,
                           struct buffer *out)
{
    const char *file = qualifier == BY_MODULE ? path_last_two_parts(function->file)
                       : qualifier == BY_FILE ? path_base_name(function->file)
                                              : function->file;
    buffer_printf(out, "%s (%s", function->linkage_name, file);
    if (qualifier != BY_MODULE)
        buffer_printf(out, ":%u", function->line);
    buffer_append_char(out, ')');
}

static void write_candidate(const struct profile *profile, const struct profile_function *function,
                            enum qualifier qualifier, struct buffer *out)
{
    bool signature_fits = strlen(function->full_name) <= strlen(function->name) + LONGEST_SIGNATURE;
    buffer_truncate(out, 0);
    if (qualifier >= BY_MODULE && function->is_scripted) {
        write_scripted(function, qualifier, out);
        return;
    }
    buffer_append_text(out, qualifier == BY_SIGNATURE && signature_fits ? function->full_name
                                                                        : function->name);
    if (qualifier == BY_MODULE && function->module)
        buffer_printf(out, " (%s)", profile->modules.items[function->module].name);
    else if (qualifier == BY_FILE && *function->file)
        buffer_printf(out, " (%s)", path_base_name(function->file));
    else if (qualifier == BY_LINE && *function->file)
        buffer_printf(out, " (%s:%u)", path_base_name(function->file), function->line);
}

static bool claim(struct profile *profile, struct profile_function *function,
                  struct interner *taken, const char *label)
{
    size_t count = taken->keys.count;
    if (intern_text(taken, label) < count)
        return false;
    function->label =
        strcmp(label, function->name) == 0 ? function->name : arena_strdup(&profile->arena, label);
    return true;
}

// Labels those of the `open` functions that the qualifier sets apart from all the others there.
static void label_by(struct profile *profile, const struct id_list *open, enum qualifier qualifier,
                     struct interner *taken)
{
    struct interner candidates = {0};
    struct buffer text = {0};
    uint32_t *chosen = mem_alloc(open->count, sizeof *chosen);
    uint32_t *uses = mem_alloc(open->count, sizeof *uses);
    for (size_t i = 0; i < open->count; i++) {
        write_candidate(profile, &profile->functions.items[open->items[i]], qualifier, &text);
        chosen[i] = intern_text(&candidates, buffer_text(&text));
        uses[chosen[i]]++;
    }
    for (size_t i = 0; i < open->count; i++) {
        struct profile_function *function = &profile->functions.items[open->items[i]];
        if (!function->label && uses[chosen[i]] == 1)
            claim(profile, function, taken, interner_text(&candidates, chosen[i]));
    }
    free(chosen);
    free(uses);
    buffer_free(&text);
    interner_free(&candidates);
}

static void label_by_number(struct profile *profile, const struct id_list *open,
                            struct interner *taken)
{
    struct interner names = {0};
    struct buffer text = {0};
    uint32_t *last_numbers = mem_alloc(open->count, sizeof *last_numbers);
    for (size_t i = 0; i < open->count; i++) {
        struct profile_function *function = &profile->functions.items[open->items[i]];
        uint32_t *number = &last_numbers[intern_text(&names, function->name)];
        while (!function->label) {
            buffer_truncate(&text, 0);
            buffer_printf(&text, "%s #%u", function->name, ++*number);
            claim(profile, function, taken, buffer_text(&text));
        }
    }
    free(last_numbers);
    buffer_free(&text);
    interner_free(&names);
}

void label_functions(struct profile *profile)
{
    struct interner taken = {0};
    struct id_list all = {0}, ambiguous = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++)
        array_push(&all, i);
    label_by(profile, &all, BY_NAME, &taken);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (!profile->functions.items[i].label)
            array_push(&ambiguous, i);
    for (unsigned qualifier = BY_SIGNATURE; qualifier < QUALIFIER_COUNT; qualifier++)
        label_by(profile, &ambiguous, qualifier, &taken);
    label_by_number(profile, &ambiguous, &taken);
    array_free(&all);
    array_free(&ambiguous);
    interner_free(&taken);
}

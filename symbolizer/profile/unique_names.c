#include "profile/unique_names.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/stack_tree.h"
#include "profile/differences.h"

enum qualifier {
    BY_NAME,
    BY_SIGNATURE,
    BY_MODULE,
    BY_FILE,
    BY_LINE,
    QUALIFIER_COUNT,
};

enum {
    LONGEST_SIGNATURE = 60, // beyond the name
    MOST_TWINS = 256,       // that are compared with each other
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

// Release 1.0 showed these numbers, and scripts may have them.
static void number_the_rest(struct profile *profile, const struct id_list *open)
{
    struct interner names = {0};
    uint32_t *last_numbers = mem_alloc(open->count, sizeof *last_numbers);
    for (size_t i = 0; i < open->count; i++) {
        struct profile_function *function = &profile->functions.items[open->items[i]];
        if (!function->label)
            function->number = ++last_numbers[intern_text(&names, function->name)];
    }
    free(last_numbers);
    interner_free(&names);
}

static int compare_names(const void *left, const void *right, void *context)
{
    const struct profile_function *functions = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(functions[a].name, functions[b].name);
    return order ? order : COMPARE(a, b);
}

const char *destructor_variant(const struct profile_function *function)
{
    static const char *const variants[][2] = {
        {"D0Ev", "deleting"}, {"D1Ev", "complete"}, {"D2Ev", "base"}};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (text_ends_with(function->linkage_name, variants[i][0]))
            return variants[i][1];
    return "";
}

// By function: a line of the user's that it runs under, or NULL. Templates over two lambdas can
// have the same name in full, and then only this tells them apart.
static const struct profile_frame **find_own_callers(const struct profile *profile)
{
    const struct profile_frame **by_function = mem_alloc(profile->functions.count, sizeof(void *));
    const struct profile_frame **by_stack = mem_alloc(profile->stacks.count, sizeof(void *));
    for (size_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[i].location];
        by_stack[i] = by_stack[profile->stacks.items[i].caller];
        for (const struct profile_frame *frame = location->frames + location->frame_count;
             frame-- > location->frames;) {
            if (!by_function[frame->function])
                by_function[frame->function] = by_stack[i];
            if (frame->line && profile->functions.items[frame->function].is_mine)
                by_stack[i] = frame;
        }
    }
    free((void *)by_stack);
    return by_function;
}

struct labeller {
    struct profile *profile;
    struct interner *taken;
    const struct profile_frame **own_callers;
};

static bool is_same_line(const struct profile_frame *a, const struct profile_frame *b)
{
    return a && b && a->file == b->file && a->line == b->line;
}

// Twins have the same full name.
static void label_twin(const struct labeller *labeller, const struct differing_name *twins,
                       size_t count, size_t index)
{
    struct profile *profile = labeller->profile;
    struct profile_function *function = &profile->functions.items[twins[index].number];
    const struct profile_frame *caller = labeller->own_callers[twins[index].number];
    const char *difference = twins[index].difference;
    bool has_own_module = true, has_own_variant = *destructor_variant(function),
         has_own_caller = caller;
    for (size_t i = 0; i < count; i++) {
        const struct profile_function *twin = &profile->functions.items[twins[i].number];
        has_own_module &= i == index || twin->module != function->module;
        has_own_variant &= i == index || destructor_variant(twin) != destructor_variant(function);
        has_own_caller &=
            i == index || !is_same_line(caller, labeller->own_callers[twins[i].number]);
    }
    struct buffer text = {0};
    buffer_append_text(&text, function->name);
    if (*difference)
        buffer_printf(&text, " [%s]", difference);
    if (count > 1 && has_own_module)
        buffer_printf(&text, " (%s)", profile->modules.items[function->module].name);
    else if (count > 1 && has_own_variant)
        buffer_printf(&text, " (%s)", destructor_variant(function));
    else if (count > 1 && has_own_caller)
        buffer_printf(&text, " (from %s:%u)", path_base_name(caller->file), caller->line);
    else if (count > 1 || !*difference)
        buffer_printf(&text, " #%u", function->number);
    while (!claim(profile, function, labeller->taken, text.data))
        buffer_printf(&text, " #%u", function->number);
    buffer_free(&text);
}

// Takes all functions of one name.
static void label_by_difference(const struct labeller *labeller, const uint32_t *group,
                                size_t count)
{
    const struct profile *profile = labeller->profile;
    struct arena arena = {0};
    struct differing_name *names = mem_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] =
            (struct differing_name){profile->functions.items[group[i]].full_name, group[i], ""};
    differences_find(names, count, &arena);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && end - begin < MOST_TWINS &&
               names[end].difference == names[begin].difference)
            end++;
        for (size_t i = begin; i < end; i++)
            if (!profile->functions.items[names[i].number].label)
                label_twin(labeller, names + begin, end - begin, i - begin);
    }
    free(names);
    arena_free(&arena);
}

static void label_the_rest(struct profile *profile, struct id_list *open, struct interner *taken)
{
    struct profile_function *functions = profile->functions.items;
    if (open->count == 0)
        return;
    struct labeller labeller = {profile, taken, find_own_callers(profile)};
    number_the_rest(profile, open);
    qsort_r(open->items, open->count, sizeof *open->items, compare_names, functions);
    for (size_t begin = 0, end = 0; begin < open->count; begin = end) {
        bool is_labelled = true;
        for (; end < open->count &&
               strcmp(functions[open->items[end]].name, functions[open->items[begin]].name) == 0;
             end++)
            is_labelled &= functions[open->items[end]].label != NULL;
        if (!is_labelled)
            label_by_difference(&labeller, open->items + begin, end - begin);
    }
    free((void *)labeller.own_callers);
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
    label_the_rest(profile, &ambiguous, &taken);
    array_free(&all);
    array_free(&ambiguous);
    interner_free(&taken);
}

#include "views/comparison.h"

#include "base/file.h"
#include "profile/noise.h"
#include "views/ranking.h"

#include <string.h>

struct side {
    const struct profile *profile;
    const struct side *other;
    bool is_after;
    struct interner names; // the functions' full names
    uint32_t *name_counts;
};

uint64_t sampling_noise(const struct profile_amount *before, const struct profile_amount *after,
                        uint64_t period)
{
    return noise_of_difference(before->variance + after->variance, period);
}

bool change_exceeds(const struct change *change, double percent)
{
    return change->after.weight > change->before.weight &&
           (double)change_size(change) * 100 > (double)change->before.weight * percent;
}

static void count_names(struct side *side)
{
    side->name_counts = mem_alloc(side->profile->functions.count, sizeof *side->name_counts);
    for (size_t i = 0; i < side->profile->functions.count; i++)
        side->name_counts[intern_text(&side->names, side->profile->functions.items[i].full_name)]++;
}

static bool is_shared_name(const struct side *side, const char *name)
{
    uint32_t number = interner_find(&side->names, name, strlen(name));
    return number != INTERN_ABSENT && side->name_counts[number] > 1;
}

// Whether the other profile has this module only as another build, where addresses mean other code.
static bool was_rebuilt(const struct profile_module *module, const struct profile *other)
{
    bool has_namesake = false;
    for (size_t i = 0; i < other->modules.count; i++) {
        const struct profile_module *candidate = &other->modules.items[i];
        if (strcmp(candidate->name, module->name) != 0)
            continue;
        if (*module->build_id
                ? strcmp(candidate->build_id, module->build_id) == 0
                : !module->is_jit && candidate->file_mtime_ns == module->file_mtime_ns)
            return false;
        has_namesake = true;
    }
    return has_namesake;
}

static struct compared *row_for(struct comparison *comparison, const char *key)
{
    uint32_t row = intern_text(&comparison->keys, key);
    array_extend_to(&comparison->rows, (size_t)row + 1);
    return &comparison->rows.items[row];
}

// The program's own file may be called anything, such as app.old and app.new.
static void append_whereabouts(struct buffer *key, const struct profile_function *function,
                               const struct profile_module *module)
{
    buffer_printf(key, "\n%s\n%s", path_base_name(function->file),
                  module->is_main ? "" : module->name);
}

static struct compared *row_for_function(struct comparison *comparison, const struct side *side,
                                         uint32_t id)
{
    const struct profile_function *function = &side->profile->functions.items[id];
    const struct profile_module *module = &side->profile->modules.items[function->module];
    bool is_pooled =
        !function->is_named && !function->is_synthetic && was_rebuilt(module, side->other->profile);
    struct buffer key = {0};
    if (is_pooled) {
        buffer_printf(&key, "[unnamed in %s]", module->name);
    } else {
        buffer_append_text(&key, function->full_name);
        if (is_shared_name(side, key.data) || is_shared_name(side->other, key.data))
            append_whereabouts(&key, function, module);
    }
    struct compared *row = row_for(comparison, buffer_text(&key));
    // A label is unique only in its own profile, and the longer one says more.
    if (is_pooled)
        row->name = intern_copy(&comparison->keys, key.data);
    else if (!row->name || strlen(function->label) > strlen(row->name))
        row->name = function->label;
    row->module = module->name;
    buffer_free(&key);
    return row;
}

static struct profile_amount *amount_of(struct change *change, const struct side *side)
{
    return side->is_after ? &change->after : &change->before;
}

// Several functions can fall into one row, so totals are taken from the stacks, each once.
static void add_function_totals(struct comparison *comparison, const struct side *side,
                                const struct view_options *options, const size_t *function_rows)
{
    size_t *last_seen = mem_alloc(comparison->rows.count, sizeof *last_seen);
    struct frame_list frames = {0};
    for (size_t i = 0; i < side->profile->rows.count; i++) {
        const struct profile_row *source = &side->profile->rows.items[i];
        view_stack_frames(side->profile, options, source->stack, &frames);
        for (size_t depth = 0; depth < frames.count; depth++) {
            size_t row = function_rows[frames.items[depth]->function];
            if (last_seen[row] != i + 1)
                profile_amount_add(amount_of(&comparison->rows.items[row].total, side),
                                   &source->amount);
            last_seen[row] = i + 1;
        }
    }
    array_free(&frames);
    free(last_seen);
}

static void add_side(struct comparison *comparison, const struct side *side,
                     const struct view_options *options)
{
    struct ranking ranking = ranking_build(side->profile, options);
    size_t *function_rows = mem_alloc(side->profile->functions.count, sizeof *function_rows);
    for (size_t i = 0; i < ranking.count; i++) {
        const struct ranked *ranked = &ranking.items[i];
        struct compared *row;
        if (options->grouping == BY_FUNCTION) {
            row = row_for_function(comparison, side, ranked->id);
            function_rows[ranked->id] = (size_t)(row - comparison->rows.items);
        } else {
            row = row_for(comparison, ranked->name);
            row->name = ranked->name;
            row->module = "";
            profile_amount_add(amount_of(&row->total, side), &ranked->total);
        }
        *(side->is_after ? &row->is_in_after : &row->is_in_before) = true;
        profile_amount_add(amount_of(&row->self, side), &ranked->self);
    }
    if (options->grouping == BY_FUNCTION)
        add_function_totals(comparison, side, options, function_rows);
    free(function_rows);
    array_free(&ranking);
}

static int compare_changes(const struct change *a, const struct change *b)
{
    return COMPARE(change_size(b), change_size(a));
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct compared *a = left, *b = right;
    bool by_total = *(const bool *)context;
    const struct change *a_leading = by_total ? &a->total : &a->self;
    const struct change *b_leading = by_total ? &b->total : &b->self;
    const struct change *a_other = by_total ? &a->self : &a->total;
    const struct change *b_other = by_total ? &b->self : &b->total;
    int order = COMPARE(change_is_real(b_leading), change_is_real(a_leading));
    if (!order)
        order = compare_changes(a_leading, b_leading);
    if (!order)
        order = COMPARE(b_leading->after.weight, a_leading->after.weight);
    if (!order)
        order = compare_changes(a_other, b_other);
    return order ? order : strcmp(a->name, b->name);
}

static void find_noise(struct change *change, uint64_t period)
{
    change->noise = sampling_noise(&change->before, &change->after, period);
}

struct comparison comparison_build(const struct profile *before, const struct profile *after,
                                   const struct view_options *options)
{
    struct comparison comparison = {.total = {before->total, after->total, 0}};
    struct side sides[2] = {{.profile = before, .other = &sides[1]},
                            {.profile = after, .other = &sides[0], .is_after = true}};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        count_names(&sides[i]);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        add_side(&comparison, &sides[i], options);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        interner_free(&sides[i].names);
        free(sides[i].name_counts);
    }

    uint64_t period = before->period > after->period ? before->period : after->period;
    // All of a run's time adds up to what the clocks measured. A part of it is an estimate.
    if (profile_event_is_bytes(before->event) ||
        before->total.weight != before->unfiltered_weight ||
        after->total.weight != after->unfiltered_weight)
        find_noise(&comparison.total, period);
    for (size_t i = 0; i < comparison.rows.count; i++) {
        find_noise(&comparison.rows.items[i].self, period);
        find_noise(&comparison.rows.items[i].total, period);
    }
    bool by_total = options->sort_by_total;
    if (comparison.rows.count)
        qsort_r(comparison.rows.items, comparison.rows.count, sizeof *comparison.rows.items,
                compare_rows, &by_total);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    array_free(&comparison->rows);
    interner_free(&comparison->keys);
}

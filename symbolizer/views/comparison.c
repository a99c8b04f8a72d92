#include "views/comparison.h"

#include "profile/noise.h"
#include "recording/contents.h"
#include "views/ranking.h"

#include <string.h>

uint64_t sampling_noise(const struct amount *before, const struct amount *after, uint64_t period)
{
    return noise_of_difference(before->variance + after->variance, period);
}

bool change_exceeds(const struct change *change, double percent)
{
    return change->after.weight > change->before.weight &&
           (double)change_size(change) * 100 > (double)change->before.weight * percent;
}

struct change change_of_spread(const struct spread *spread)
{
    return (struct change){{.weight = weight_of(spread->typical[SIDE_OLD])},
                           {.weight = weight_of(spread->typical[SIDE_NEW])},
                           weight_of(spread->noise)};
}

static double *values_by_run(struct comparison *comparison)
{
    return arena_alloc(&comparison->arena, sides_run_count(comparison->sides), sizeof(double));
}

void comparison_init(struct comparison *comparison, const struct sides *sides,
                     const struct view_options *options)
{
    *comparison = (struct comparison){.sides = sides, .options = options};
    comparison->total.by_run = values_by_run(comparison);
    comparison->elapsed.by_run = values_by_run(comparison);
    pairing_init(&comparison->pairing, sides->dumps[SIDE_OLD].profile,
                 sides->dumps[SIDE_NEW].profile, sides_run_count(sides));
}

static struct compared *row_at(struct comparison *comparison, uint32_t row)
{
    if (row == comparison->rows.count)
        array_push(&comparison->rows,
                   ((struct compared){.self_by_run = values_by_run(comparison),
                                      .total_by_run = values_by_run(comparison)}));
    return &comparison->rows.items[row];
}

static struct compared *row_for_name(struct comparison *comparison, const char *name)
{
    uint32_t number = intern_text(&comparison->names, name);
    struct compared *row = row_at(comparison, number);
    row->name = interner_text(&comparison->names, number);
    row->module = "";
    return row;
}

static struct compared *row_for_function(struct comparison *comparison,
                                         const struct compared_run *run, uint32_t function)
{
    uint32_t number = pairing_add(&comparison->pairing, run->side, run->profile, function);
    struct compared *row = row_at(comparison, number);
    row->name = comparison->pairing.pairs.items[number].name;
    row->module = comparison->pairing.pairs.items[number].module;
    return row;
}

static void add_amount(struct change *change, double *by_run, const struct compared_run *run,
                       const struct amount *amount)
{
    amount_add(run->side == SIDE_NEW ? &change->after : &change->before, amount);
    by_run[run->index] += (double)amount->weight;
}

// Several functions can fall into one row, so totals are taken from the stacks, each once.
// `function_rows` has a row plus one, or 0 for a library call under --mine.
static void add_function_totals(struct comparison *comparison, const struct compared_run *run,
                                const size_t *function_rows)
{
    size_t *last_seen = mem_alloc(comparison->rows.count, sizeof *last_seen);
    struct frame_list frames = {0};
    for (size_t i = 0; i < run->profile->rows.count; i++) {
        const struct profile_row *source = &run->profile->rows.items[i];
        view_stack_frames(run->profile, comparison->options, source->stack, &frames);
        for (size_t depth = 0; depth < frames.count; depth++) {
            size_t index = function_rows[frames.items[depth]->function];
            if (index-- == 0)
                continue;
            struct compared *row = &comparison->rows.items[index];
            if (last_seen[index] != i + 1)
                add_amount(&row->total, row->total_by_run, run, &source->amount);
            last_seen[index] = i + 1;
        }
    }
    array_free(&frames);
    free(last_seen);
}

static void add_rows(struct comparison *comparison, const struct compared_run *run)
{
    bool is_by_function = comparison->options->by == BY_FUNCTION;
    struct ranking ranking = ranking_build(run->profile, comparison->options);
    size_t *function_rows = mem_alloc(run->profile->functions.count, sizeof *function_rows);
    for (size_t i = 0; i < ranking.count; i++) {
        const struct ranked *ranked = &ranking.items[i];
        struct compared *row;
        if (is_by_function) {
            row = row_for_function(comparison, run, ranked->id);
            function_rows[ranked->id] = (size_t)(row - comparison->rows.items) + 1;
        } else {
            row = row_for_name(comparison, ranked->name);
            add_amount(&row->total, row->total_by_run, run, &ranked->total);
        }
        *(run->side == SIDE_NEW ? &row->is_in_after : &row->is_in_before) = true;
        add_amount(&row->self, row->self_by_run, run, &ranked->self);
    }
    if (is_by_function)
        add_function_totals(comparison, run, function_rows);
    free(function_rows);
    array_free(&ranking);
}

// The agent's times leave out the program's loading and its last moments, so the two kinds are
// never mixed.
static uint64_t elapsed_time(const struct sides *sides, const struct compared_run *run)
{
    if (sides->has_commands)
        return run->source->command.elapsed_ns;
    const struct run *span = &run->recording->catalog.runs.items[0];
    return excess(span->end_ns, span->is_excerpt ? span->begin_ns : 0);
}

void comparison_add_run(struct comparison *comparison, const struct compared_run *run)
{
    struct amount elapsed = {.weight = elapsed_time(comparison->sides, run)};
    add_amount(&comparison->elapsed.change, comparison->elapsed.by_run, run, &elapsed);
    add_amount(&comparison->total.change, comparison->total.by_run, run, &run->profile->total);
    if (run->profile->period > comparison->period)
        comparison->period = run->profile->period;
    add_rows(comparison, run);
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

static double step_of(uint64_t period)
{
    return period > 1 ? (double)period : 0;
}

static void finish_figure(struct compared_figure *figure, const struct sides *sides,
                          bool is_sampled, uint64_t period)
{
    struct change *change = &figure->change;
    spread_plan_init(&figure->plan, sides->runs, figure->by_run, sides->alternates);
    figure->spread = spread_of(&figure->plan, figure->by_run, is_sampled ? step_of(period) : 0);
    if (sides_have_spread(sides))
        *change = change_of_spread(&figure->spread);
    else if (is_sampled)
        change->noise = sampling_noise(&change->before, &change->after, period);
}

static void finish_part(const struct comparison *comparison, struct change *change,
                        const double *by_run)
{
    if (sides_have_spread(comparison->sides)) {
        struct spread spread =
            spread_of(&comparison->total.plan, by_run, step_of(comparison->period));
        *change = change_of_spread(&spread);
    } else {
        change->noise = sampling_noise(&change->before, &change->after, comparison->period);
    }
}

void comparison_finish(struct comparison *comparison)
{
    const struct sides *sides = comparison->sides;
    // All of a run's time adds up to what the clocks measured. A part of it is an estimate.
    bool is_sampled = profile_event_is_bytes(sides->event);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = sides->dumps[side].profile;
        is_sampled |= profile->total.weight != profile->unfiltered_weight;
    }
    finish_figure(&comparison->total, sides, is_sampled, comparison->period);
    finish_figure(&comparison->elapsed, sides, false, 0);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        struct compared *row = &comparison->rows.items[i];
        finish_part(comparison, &row->self, row->self_by_run);
        finish_part(comparison, &row->total, row->total_by_run);
    }
    bool by_total = comparison->options->sort_by_total;
    if (comparison->rows.count)
        qsort_r(comparison->rows.items, comparison->rows.count, sizeof *comparison->rows.items,
                compare_rows, &by_total);
}

void comparison_free(struct comparison *comparison)
{
    array_free(&comparison->rows);
    spread_plan_free(&comparison->total.plan);
    spread_plan_free(&comparison->elapsed.plan);
    pairing_free(&comparison->pairing);
    interner_free(&comparison->names);
    arena_free(&comparison->arena);
}

#include "views/ranking.h"

#include "base/intern.h"
#include "base/map.h"
#include "profile/named_callers.h"
#include "recording/catalog.h"

#include <string.h>

enum {
    MEASURE_COUNT = 3,
    ROUNDING_PART = 10000,
};

struct builder {
    const struct profile *profile;
    const struct dimension *by;
    struct interner keys;
    struct ranking ranking;
    // Saves hashing: for each frame of each location, its group plus one, or 0 while unknown.
    uint32_t *frame_groups;
    size_t *first_frames;     // by location, into frame_groups
    struct map library_calls; // weights, by function and group
};

static uint32_t group_for(struct builder *builder, struct frame_value key)
{
    uint32_t group = intern(&builder->keys, &key, sizeof key);
    if (group == builder->ranking.count) {
        const char *name = builder->by->text(builder->profile, key.id);
        struct ranked fresh = {
            .name = *name || builder->by->of_frame ? name : NO_NAME,
            .id = key.id,
            .source = {key.file ? key.file : "", key.line},
            .address = key.address,
            .is_inlined = builder->by->id_is_function,
        };
        array_push(&builder->ranking, fresh);
    }
    return group;
}

static struct ranked *group_of_frame(struct builder *builder, const struct profile_frame *frame)
{
    const struct profile *profile = builder->profile;
    size_t position = (size_t)(frame - profile->locations.items[frame->location].frames);
    uint32_t *known = &builder->frame_groups[builder->first_frames[frame->location] + position];
    if (!*known) {
        *known = group_for(builder, builder->by->of_frame(profile, frame)) + 1;
        builder->ranking.items[*known - 1].is_inlined &= frame->is_inlined;
    }
    return &builder->ranking.items[*known - 1];
}

static struct ranked *group_of_row(struct builder *builder, const struct profile_row *row)
{
    uint32_t id = dimension_of_row(builder->by, builder->profile, row);
    uint32_t group = group_for(builder, (struct frame_value){.id = id});
    return &builder->ranking.items[group];
}

static void charge(struct ranked *group, const struct profile *profile, size_t row, bool is_self)
{
    const struct profile_row *charged = &profile->rows.items[row];
    uint64_t child_wait = charged->is_child_wait ? charged->amount.weight : 0;
    if (is_self) {
        amount_add(&group->self, &charged->amount);
        group->child_wait_self += child_wait;
    }
    if (group->last_row == row + 1)
        return;
    group->last_row = row + 1;
    amount_add(&group->total, &charged->amount);
    group->child_wait_total += child_wait;
    if (charged->state == STATE_BLOCKED)
        group->blocked_weight += charged->amount.weight;
}

static void charge_library_call(struct builder *builder, struct ranked *group, uint32_t function,
                                size_t row)
{
    const struct profile *profile = builder->profile;
    uint64_t weight =
        *map_at(&builder->library_calls, function, (uint32_t)(group - builder->ranking.items)) +=
        profile->rows.items[row].amount.weight;
    const char *name = profile->functions.items[function].name;
    if (weight > group->library_call_weight ||
        (weight && weight == group->library_call_weight && strcmp(name, group->library_call) < 0)) {
        group->library_call = name;
        group->library_call_weight = weight;
    }
}

// For a frame outside the one that has the self weight.
static bool has_no_row(const struct builder *builder, const struct view_options *options,
                       const struct frame_list *frames, size_t i)
{
    const struct profile_function *function =
        &builder->profile->functions.items[frames->items[i]->function];
    // [truncated] and its kin are no module, and no line.
    return (function->is_synthetic && builder->by != BY_FUNCTION) ||
           (function->is_library_call && !options->lists_library_calls) ||
           (builder->by == BY_ADDRESS &&
            frames->items[i]->location == frames->items[i - 1]->location &&
            frames->items[i - 1]->is_inlined);
}

static void charge_frames(struct builder *builder, const struct view_options *options)
{
    const struct profile *profile = builder->profile;
    size_t frame_count = 0;
    builder->first_frames = mem_alloc(profile->locations.count, sizeof(size_t));
    for (size_t i = 0; i < profile->locations.count; i++) {
        builder->first_frames[i] = frame_count;
        frame_count += profile->locations.items[i].frame_count;
    }
    builder->frame_groups = mem_alloc(frame_count, sizeof(uint32_t));

    struct frame_list frames = {0};
    for (size_t row = 0; row < profile->rows.count; row++) {
        view_stack_frames(profile, options, profile->rows.items[row].stack, &frames);
        size_t self = options->lists_library_calls ? 0 : profile_self_position(profile, &frames);
        for (size_t i = self; i < frames.count; i++) {
            if (i > self && has_no_row(builder, options, &frames, i))
                continue;
            struct ranked *group = group_of_frame(builder, frames.items[i]);
            if (!group->last_row)
                group->depth = frames.count - i;
            charge(group, profile, row, i == self);
            if (self && i == self)
                charge_library_call(builder, group, frames.items[0]->function, row);
        }
    }
    array_free(&frames);
    free(builder->first_frames);
    free(builder->frame_groups);
    map_free(&builder->library_calls);
}

static int compare_names(const struct ranked *a, const struct ranked *b)
{
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->source.file, b->source.file);
    if (!order)
        order = COMPARE(a->source.line, b->source.line);
    if (!order)
        order = COMPARE(a->address, b->address);
    return order ? order : COMPARE(a->id, b->id);
}

static int compare_totals(const struct ranked *a, const struct ranked *b)
{
    return COMPARE(b->total.weight - b->child_wait_total, a->total.weight - a->child_wait_total);
}

static int compare_by_self(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = COMPARE(b->self.weight - b->child_wait_self, a->self.weight - a->child_wait_self);
    order = order ? order : COMPARE(b->self.weight, a->self.weight);
    order = order ? order : compare_totals(a, b);
    if (order)
        return order;
    // Of a chain that only passes the time on, the inner end says most, and _start least.
    return a->depth != b->depth ? COMPARE(b->depth, a->depth) : compare_names(a, b);
}

static int compare_by_total(const void *left, const void *right)
{
    int order = compare_totals(left, right);
    return order ? order : compare_by_self(left, right);
}

static struct ranking rank(const struct profile *profile, const struct view_options *options,
                           const struct dimension *by)
{
    struct builder builder = {.profile = profile, .by = by};
    if (by->of_frame)
        charge_frames(&builder, options);
    else
        for (size_t row = 0; row < profile->rows.count; row++)
            charge(group_of_row(&builder, &profile->rows.items[row]), profile, row, true);
    interner_free(&builder.keys);
    array_sort(&builder.ranking, options->sort_by_total ? compare_by_total : compare_by_self);
    return builder.ranking;
}

// In the order of compare_by_self() or compare_by_total().
static uint64_t measure_of(const struct ranked *line, bool by_total, size_t step)
{
    const uint64_t measures[MEASURE_COUNT] = {line->total.weight - line->child_wait_total,
                                              line->self.weight - line->child_wait_self,
                                              line->self.weight};
    return measures[(step + !by_total) % MEASURE_COUNT];
}

// Keeps each function's heaviest lines by one measure. Equal samples differ by their rounding,
// which must not decide.
static void keep_heaviest(struct ranking *lines, size_t function_count, bool by_total, size_t step)
{
    uint64_t *most = mem_alloc(function_count, sizeof *most);
    for (const struct ranked *line = lines->items; line != array_end(lines); line++)
        if (line->source.line)
            most[line->id] = larger(most[line->id], measure_of(line, by_total, step));
    size_t kept = 0;
    for (const struct ranked *line = lines->items; line != array_end(lines); line++)
        if (line->source.line &&
            measure_of(line, by_total, step) >= most[line->id] - most[line->id] / ROUNDING_PART)
            lines->items[kept++] = *line;
    lines->count = kept;
    free(most);
}

// A function's hottest line is its first in the same order: where it spends its own time, or, if it
// only calls others, its heaviest call. Of equals it is the first in the source. The HTML report
// has the same rule.
static void find_hottest_lines(const struct profile *profile, const struct view_options *options,
                               struct ranking *functions)
{
    struct ranking lines = rank(profile, options, BY_LINE);
    for (size_t step = 0; step < MEASURE_COUNT; step++)
        keep_heaviest(&lines, profile->functions.count, options->sort_by_total, step);
    const struct ranked **hottest = mem_alloc(profile->functions.count, sizeof(void *));
    for (const struct ranked *line = lines.items; line != array_end(&lines); line++)
        if (!hottest[line->id] || compare_names(line, hottest[line->id]) < 0)
            hottest[line->id] = line;
    for (struct ranked *function = functions->items; function != array_end(functions); function++) {
        const struct ranked *line = hottest[function->id];
        if (!line)
            continue;
        function->source = line->source;
        function->library_call = line->library_call;
        function->library_call_weight = line->library_call_weight;
    }
    free((void *)hottest);
    array_free(&lines);
}

struct ranking ranking_build(const struct profile *profile, const struct view_options *options)
{
    struct ranking ranking = rank(profile, options, options->by);
    if (options->by == BY_FUNCTION && ranking.count) {
        find_hottest_lines(profile, options, &ranking);
        const char **callers = named_callers(profile);
        for (size_t i = 0; i < ranking.count; i++)
            ranking.items[i].called_under = callers[ranking.items[i].id];
        free((void *)callers);
    }
    return ranking;
}

#include "views/ranking.h"

#include "base/intern.h"
#include "profile/named_callers.h"

#include <string.h>

struct builder {
    const struct profile *profile;
    const struct dimension *by;
    struct interner keys;
    struct ranking ranking;
    // Saves hashing: for each frame of each location, its group plus one, or 0 while unknown.
    uint32_t *frame_groups;
    size_t *first_frames; // by location, into frame_groups
};

static uint32_t group_for(struct builder *builder, struct frame_value key)
{
    uint32_t group = intern(&builder->keys, &key, sizeof key);
    if (group == builder->ranking.count) {
        const char *name = builder->by->text(builder->profile, key.id);
        struct ranked fresh = {
            .name = *name || builder->by->of_frame ? name : "[none]",
            .id = key.id,
            .source = {key.file ? key.file : "", key.line},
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
    if (is_self)
        amount_add(&group->self, &charged->amount);
    if (group->last_row == row + 1)
        return;
    group->last_row = row + 1;
    amount_add(&group->total, &charged->amount);
    if (charged->state == STATE_BLOCKED)
        group->blocked_weight += charged->amount.weight;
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
        for (size_t i = 0; i < frames.count; i++) {
            // [truncated] and its kin are no module, and no line.
            bool is_marker = i && profile->functions.items[frames.items[i]->function].is_synthetic;
            if (is_marker && builder->by != BY_FUNCTION)
                continue;
            struct ranked *group = group_of_frame(builder, frames.items[i]);
            if (!group->last_row)
                group->depth = frames.count - i;
            charge(group, profile, row, i == 0);
        }
    }
    array_free(&frames);
    free(builder->first_frames);
    free(builder->frame_groups);
}

static int compare_names(const struct ranked *a, const struct ranked *b)
{
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->source.file, b->source.file);
    if (!order)
        order = COMPARE(a->source.line, b->source.line);
    return order ? order : COMPARE(a->id, b->id);
}

static int compare_by_self(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->self.weight != b->self.weight)
        return COMPARE(b->self.weight, a->self.weight);
    if (a->total.weight != b->total.weight)
        return COMPARE(b->total.weight, a->total.weight);
    // Of a chain that only passes the time on, the inner end says most, and _start least.
    return a->depth != b->depth ? COMPARE(b->depth, a->depth) : compare_names(a, b);
}

static int compare_by_total(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = COMPARE(b->total.weight, a->total.weight);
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

// A function's hottest line is its first in the same order: where it spends its own time, or, if it
// only calls others, its heaviest call.
static void find_hottest_lines(const struct profile *profile, const struct view_options *options,
                               struct ranking *functions)
{
    struct ranking lines = rank(profile, options, BY_LINE);
    const struct source_line **hottest = mem_alloc(profile->functions.count, sizeof(void *));
    for (const struct ranked *line = lines.items; line != lines.items + lines.count; line++)
        if (line->source.line && !hottest[line->id])
            hottest[line->id] = &line->source;
    for (size_t i = 0; i < functions->count; i++)
        if (hottest[functions->items[i].id])
            functions->items[i].source = *hottest[functions->items[i].id];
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

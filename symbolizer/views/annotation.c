#include "views/annotation.h"

#include "base/map.h"

struct builder {
    const struct profile *profile;
    struct annotation annotation;
    uint32_t function;
    // Positions plus one: by file and function, and by part and line.
    struct map parts, lines;
    size_t row;
    struct frame_list frames;
};

// False if the row was counted before.
static bool count_row(const struct builder *builder, struct annotated_cost *cost, bool is_self)
{
    uint64_t weight = builder->profile->rows.items[builder->row].amount.weight;
    bool is_new = cost->last_row != builder->row + 1;
    cost->last_row = builder->row + 1;
    cost->self += is_self ? weight : 0;
    cost->total += is_new ? weight : 0;
    return is_new;
}

static struct annotated_part *part_of(struct builder *builder, const struct profile_frame *frame)
{
    uintptr_t file = frame->line && *frame->file ? (uintptr_t)frame->file : 0;
    uint64_t *position = map_at(&builder->parts, file, frame->function);
    if (!*position) {
        struct annotated_part fresh = {.function = frame->function,
                                       .file = file ? frame->file : "",
                                       .is_inlined_callee = frame->function != builder->function};
        array_push(&builder->annotation.parts, fresh);
        *position = builder->annotation.parts.count;
    }
    return &builder->annotation.parts.items[*position - 1];
}

static struct annotated_line *line_of(struct builder *builder, struct annotated_part *part,
                                      uint32_t line)
{
    uint64_t *position =
        map_at(&builder->lines, (uint64_t)(part - builder->annotation.parts.items), line);
    if (!*position) {
        array_push(&part->lines, (struct annotated_line){.line = line});
        *position = part->lines.count;
    }
    return &part->lines.items[*position - 1];
}

static struct annotated_call *call_of(struct annotated_line *line, uint32_t function)
{
    for (size_t i = 0; i < line->calls.count; i++)
        if (line->calls.items[i].function == function)
            return &line->calls.items[i];
    array_push(&line->calls, ((struct annotated_call){.function = function, .is_inlined = true}));
    return &line->calls.items[line->calls.count - 1];
}

static void count_frame(struct builder *builder, size_t position)
{
    const struct profile_frame *frame = builder->frames.items[position];
    const struct profile_frame *callee = position ? builder->frames.items[position - 1] : NULL;
    struct annotated_part *part = part_of(builder, frame);
    bool is_self = position <= profile_self_position(builder->profile, &builder->frames);
    if (count_row(builder, &part->cost, is_self) && !(callee && callee->is_inlined))
        part->own_weight += builder->profile->rows.items[builder->row].amount.weight;
    struct annotated_line *line = line_of(builder, part, frame->line);
    count_row(builder, &line->cost, is_self);
    if (callee) {
        struct annotated_call *call = call_of(line, callee->function);
        call->is_inlined &= callee->is_inlined;
        count_row(builder, &call->cost, false);
    }
}

static void count_stack(struct builder *builder)
{
    const struct profile_frame **frames = builder->frames.items;
    for (size_t position = 0; position < builder->frames.count; position++) {
        if (frames[position]->function != builder->function)
            continue;
        count_row(builder, &builder->annotation.cost,
                  position <= profile_self_position(builder->profile, &builder->frames));
        count_frame(builder, position);
        for (size_t inner = position; inner-- > 0;) {
            if (!frames[inner]->is_inlined || frames[inner]->function == builder->function)
                break;
            count_frame(builder, inner);
        }
    }
}

static int compare_calls(const void *left, const void *right)
{
    const struct annotated_call *a = left, *b = right;
    int order = COMPARE(b->cost.total, a->cost.total);
    return order ? order : COMPARE(a->function, b->function);
}

static int compare_lines(const void *left, const void *right)
{
    const struct annotated_line *a = left, *b = right;
    return COMPARE(a->line, b->line);
}

static int compare_parts(const void *left, const void *right)
{
    const struct annotated_part *a = left, *b = right;
    if (a->is_inlined_callee != b->is_inlined_callee)
        return COMPARE(a->is_inlined_callee, b->is_inlined_callee);
    int order = a->is_inlined_callee ? COMPARE(b->own_weight, a->own_weight)
                                     : COMPARE(b->cost.total, a->cost.total);
    return order ? order : COMPARE(a->function, b->function);
}

struct annotation annotation_build(const struct profile *profile,
                                   const struct view_options *options, uint32_t function)
{
    struct builder builder = {.profile = profile, .function = function};
    for (; builder.row < profile->rows.count; builder.row++) {
        view_stack_frames(profile, options, profile->rows.items[builder.row].stack,
                          &builder.frames);
        count_stack(&builder);
    }
    array_free(&builder.frames);
    map_free(&builder.parts);
    map_free(&builder.lines);

    array_sort(&builder.annotation.parts, compare_parts);
    for (size_t i = 0; i < builder.annotation.parts.count; i++) {
        struct annotated_part *part = &builder.annotation.parts.items[i];
        array_sort(&part->lines, compare_lines);
        for (size_t line = 0; line < part->lines.count; line++)
            array_sort(&part->lines.items[line].calls, compare_calls);
    }
    return builder.annotation;
}

void annotation_free(struct annotation *annotation)
{
    for (size_t i = 0; i < annotation->parts.count; i++) {
        struct annotated_part *part = &annotation->parts.items[i];
        for (size_t line = 0; line < part->lines.count; line++)
            array_free(&part->lines.items[line].calls);
        array_free(&part->lines);
    }
    array_free(&annotation->parts);
}

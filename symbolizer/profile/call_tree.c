#include "profile/call_tree.h"

#include "base/hash.h"

#include <string.h>

// Where a stack led when it was last added. `node` is 0 while unknown.
struct known_stack {
    uint32_t parent, node;
};

static void add_node(struct call_tree *tree, struct call_node node)
{
    array_push(&tree->nodes, node);
    if (tree->options.has_call_lines)
        array_push(&tree->call_lines, ((struct call_lines){.heaviest.file = ""}));
}

void call_tree_init(struct call_tree *tree, const struct profile *profile,
                    struct call_tree_options options)
{
    *tree = (struct call_tree){.options = options};
    stack_tree_init(&tree->paths);
    array_push(&tree->subjects, ((struct call_subject){.name = "all"}));
    add_node(tree, (struct call_node){0});
    if (options.key == CALL_KEY_LINE)
        tree->source_frames = source_frames_make(profile);
    call_tree_switch_profile(tree, profile, NULL);
}

void call_tree_free(struct call_tree *tree)
{
    stack_tree_free(&tree->paths);
    array_free(&tree->subjects);
    array_free(&tree->nodes);
    array_free(&tree->call_lines);
    source_frames_free(&tree->source_frames);
    interner_free(&tree->names);
    interner_free(&tree->headings);
    array_free(&tree->subject_of_key);
    array_free(&tree->subject_of_function);
    array_free(&tree->subject_of_heading);
    free(tree->known);
    map_free(&tree->line_weights);
    array_free(&tree->pending);
    array_free(&tree->frames);
}

void call_tree_switch_profile(struct call_tree *tree, const struct profile *profile,
                              const uint32_t *keys)
{
    tree->profile = profile;
    tree->given_keys = keys;
    tree->subject_of_function.count = 0;
    array_extend_to(&tree->subject_of_function, profile->functions.count);
    free(tree->known);
    tree->known = NULL;
}

static uint32_t find_or_add_subject(struct call_tree *tree, struct id_list *by_key,
                                    struct call_subject subject)
{
    array_extend_to(by_key, (size_t)subject.key + 1);
    if (!by_key->items[subject.key]) {
        by_key->items[subject.key] = (uint32_t)tree->subjects.count;
        array_push(&tree->subjects, subject);
    }
    return by_key->items[subject.key];
}

static struct call_subject describe_frame(struct call_tree *tree, const struct profile_frame *frame)
{
    const struct profile_function *function = &tree->profile->functions.items[frame->function];
    struct call_subject subject = {function->label, function, frame->function};
    switch (tree->options.key) {
    case CALL_KEY_FUNCTION:
        break;
    case CALL_KEY_NAME:
        subject.name = function->name;
        subject.key = intern_text(&tree->names, function->name);
        break;
    case CALL_KEY_LINE:
        subject.key = source_frames_at(
            &tree->source_frames,
            frame->location)[frame - tree->profile->locations.items[frame->location].frames];
        break;
    case CALL_KEY_GIVEN:
        subject.function = NULL;
        subject.key = tree->given_keys[frame->function];
        break;
    }
    return subject;
}

static uint32_t subject_of(struct call_tree *tree, const struct profile_frame *frame)
{
    uint32_t *known = &tree->subject_of_function.items[frame->function];
    if (!*known || tree->options.key == CALL_KEY_LINE)
        *known = find_or_add_subject(tree, &tree->subject_of_key, describe_frame(tree, frame));
    return *known;
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t subject, bool is_inlined)
{
    uint32_t child = stack_tree_child(&tree->paths, parent, subject);
    if (tree->options.has_only_paths)
        return child;
    if (child == tree->nodes.count)
        add_node(tree, (struct call_node){.parent = parent,
                                          .depth = tree->nodes.items[parent].depth + 1,
                                          .is_inlined = true});
    tree->nodes.items[child].is_inlined &= is_inlined;
    return child;
}

uint32_t call_tree_add_heading(struct call_tree *tree, uint32_t parent, const char *text)
{
    char *name = mem_printf("[%s]", text);
    struct call_subject heading = {.key = intern_text(&tree->headings, name)};
    heading.name = interner_text(&tree->headings, heading.key);
    free(name);
    return child_of(tree, parent, find_or_add_subject(tree, &tree->subject_of_heading, heading),
                    false);
}

static uint64_t *line_weight(struct call_tree *tree, uint32_t node, struct source_line source)
{
    return map_at(&tree->line_weights, hash_pair((uintptr_t)source.file, source.line), node);
}

// Most calls are made by one line, and need no look-up.
static void charge_call_line(struct call_tree *tree, uint32_t node,
                             const struct profile_frame *caller, uint64_t weight)
{
    if (!caller->line || !weight)
        return;
    struct call_lines *lines = &tree->call_lines.items[node];
    struct source_line source = {caller->file, caller->line};
    if (!lines->count)
        *lines = (struct call_lines){.heaviest = source, .count = 1};
    if (source.line == lines->heaviest.line && source.file == lines->heaviest.file) {
        lines->heaviest_weight += weight;
        return;
    }
    uint64_t *kept = line_weight(tree, node, source);
    lines->count += *kept == 0;
    uint64_t sum = *kept += weight;
    if (sum > lines->heaviest_weight) {
        *line_weight(tree, node, lines->heaviest) = lines->heaviest_weight;
        lines->heaviest = source;
        lines->heaviest_weight = sum;
    }
}

// Where in `frames` the path begins; frames->count or more if the stack is left out.
static size_t start_of_path(const struct call_tree *tree, const struct frame_list *frames)
{
    const struct call_tree_options *options = &tree->options;
    if (!options->start)
        return options->direction == TOWARDS_CALLERS ? 0 : frames->count - 1;
    size_t function = (size_t)(options->start - tree->profile->functions.items), position = 0;
    while (position < frames->count && frames->items[position]->function != function)
        position++;
    return position;
}

// Follows every frame, for the options under which a node depends on more than its stack's callers.
static uint32_t walk_stack(struct call_tree *tree, uint32_t node, uint32_t stack, uint64_t weight)
{
    const struct call_tree_options *options = &tree->options;
    struct frame_list *frames = &tree->frames;
    profile_stack_frames(tree->profile, stack, frames);
    if (options->hides_inlined)
        frame_list_drop_inlined(frames);
    size_t first = start_of_path(tree, frames);
    if (first >= frames->count)
        return node;

    bool is_outward = options->direction == TOWARDS_CALLERS, has_own_frame = false;
    size_t count = is_outward ? frames->count - first : first + 1;
    const struct profile_frame *previous = NULL;
    for (size_t step = 0; step < count; step++) {
        size_t position = is_outward ? first + step : first - step;
        const struct profile_frame *frame = frames->items[position];
        if (options->merges_recursion && previous && previous->function == frame->function) {
            // A compiler that splits a function inlines one part of it and calls the other.
            tree->nodes.items[node].is_recursive |= has_own_frame && !frame->is_inlined;
            tree->nodes.items[node].is_inlined &= frame->is_inlined;
        } else {
            has_own_frame = false;
            node = child_of(tree, node, subject_of(tree, frame), frame->is_inlined);
            if (previous && options->has_call_lines)
                charge_call_line(tree, node, is_outward ? frame : previous, weight);
        }
        has_own_frame |= !frame->is_inlined;
        if (position == 0)
            tree->nodes.items[node].self += weight;
        previous = frame;
    }
    tree->nodes.items[node].total += weight;
    return node;
}

// Follows only the frames below the longest part of the stack that is known.
static uint32_t extend_known_stack(struct call_tree *tree, uint32_t parent, uint32_t stack)
{
    const struct profile *profile = tree->profile;
    if (!tree->known)
        tree->known = mem_alloc(profile->stacks.count, sizeof *tree->known);
    struct known_stack *known = tree->known;
    for (; stack && !(known[stack].node && known[stack].parent == parent);
         stack = profile->stacks.items[stack].caller)
        array_push(&tree->pending, stack);
    uint32_t node = stack ? known[stack].node : parent;
    while (tree->pending.count) {
        stack = tree->pending.items[--tree->pending.count];
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = location->frame_count; i-- > 0;) {
            const struct profile_frame *frame = &location->frames[i];
            if (!(frame->is_inlined && tree->options.hides_inlined))
                node = child_of(tree, node, subject_of(tree, frame), frame->is_inlined);
        }
        known[stack] = (struct known_stack){parent, node};
    }
    return node;
}

uint32_t call_tree_add_stack(struct call_tree *tree, uint32_t parent, uint32_t stack,
                             uint64_t weight)
{
    const struct call_tree_options *options = &tree->options;
    if (options->direction == TOWARDS_CALLERS || options->start || options->merges_recursion ||
        options->has_call_lines)
        return walk_stack(tree, parent, stack, weight);
    uint32_t node = extend_known_stack(tree, parent, stack);
    if (weight) {
        tree->nodes.items[node].self += weight;
        tree->nodes.items[node].total += weight;
    }
    return node;
}

void call_tree_add_rows(struct call_tree *tree, const uint32_t *parents)
{
    const struct profile_row *rows = tree->profile->rows.items;
    uint32_t count = (uint32_t)tree->profile->rows.count;
    if (!parents) {
        for (uint32_t i = 0; i < count; i++)
            call_tree_add_stack(tree, 0, rows[i].stack, rows[i].amount.weight);
        return;
    }
    // Chains each parent's rows, to add them together. A link is a row plus one.
    size_t parent_count = tree->nodes.count;
    uint32_t *first = mem_alloc(parent_count, sizeof *first);
    uint32_t *next = mem_alloc(count, sizeof *next);
    for (uint32_t i = count; i-- > 0;) {
        next[i] = first[parents[i]];
        first[parents[i]] = i + 1;
    }
    for (uint32_t parent = 0; parent < parent_count; parent++)
        for (uint32_t link = first[parent]; link; link = next[link - 1])
            call_tree_add_stack(tree, parent, rows[link - 1].stack, rows[link - 1].amount.weight);
    free(next);
    free(first);
}

struct ordering {
    const struct call_tree *tree;
    enum call_order order;
};

static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const struct call_tree *tree = ordering->tree;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct call_node *nodes = tree->nodes.items;
    if (ordering->order == CALL_ORDER_WEIGHT && nodes[a].total != nodes[b].total)
        return COMPARE(nodes[b].total, nodes[a].total);
    int order = strcmp(call_tree_subject(tree, a)->name, call_tree_subject(tree, b)->name);
    return order ? order : COMPARE(a, b);
}

static void sort_children(struct call_tree *tree, uint32_t parent, enum call_order order)
{
    struct call_node *nodes = tree->nodes.items;
    struct id_list *children = &tree->pending;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
        array_push(children, child);
    if (children->count > 1)
        qsort_r(children->items, children->count, sizeof *children->items, compare_siblings,
                &(struct ordering){tree, order});
    for (nodes[parent].first_child = 0; children->count;) {
        uint32_t child = children->items[--children->count];
        nodes[child].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = child;
    }
}

void call_tree_finish(struct call_tree *tree, enum call_order order)
{
    struct call_node *nodes = tree->nodes.items;
    for (uint32_t i = (uint32_t)tree->nodes.count - 1; i > 0; i--) {
        sort_children(tree, i, order);
        struct call_node *parent = &nodes[nodes[i].parent];
        parent->total += nodes[i].total;
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
    sort_children(tree, 0, order);
    map_free(&tree->line_weights);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

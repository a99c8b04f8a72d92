#include "views/function_tree.h"

#include "base/hash.h"
#include "base/map.h"

#include <string.h>

struct builder {
    const struct profile *profile;
    struct function_tree tree;
    struct map nodes;        // by parent and function
    struct map site_weights; // by line and node
};

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function)
{
    uint64_t *node = map_at(&builder->nodes, parent, function);
    if (!*node) {
        *node = builder->tree.nodes.count;
        struct function_node fresh = {
            .function = function, .parent = parent, .site.file = "", .is_inlined = true};
        array_push(&builder->tree.nodes, fresh);
        builder->tree.nodes.items[parent].child_count++;
    }
    return (uint32_t)*node;
}

static void charge_site(struct builder *builder, uint32_t node, const struct profile_frame *caller,
                        uint64_t weight)
{
    if (!caller->line || !weight)
        return;
    struct function_node *charged = &builder->tree.nodes.items[node];
    uint64_t line = hash_pair((uintptr_t)caller->file, caller->line);
    uint64_t *sum = map_at(&builder->site_weights, line, node);
    charged->site_count += *sum == 0;
    *sum += weight;
    if (*sum > charged->site_weight) {
        charged->site = (struct source_line){caller->file, caller->line};
        charged->site_weight = *sum;
    }
}

// Adds `count` frames from `first` on, towards the callers or towards the leaf.
static void add_path(struct builder *builder, const struct frame_list *frames, size_t first,
                     bool outward, uint64_t weight)
{
    size_t count = outward ? frames->count - first : first + 1;
    const struct profile_frame *previous = NULL;
    uint32_t node = 0;
    bool has_own_frame = false;
    builder->tree.nodes.items[0].total += weight;
    for (size_t step = 0; step < count; step++) {
        size_t position = outward ? first + step : first - step;
        const struct profile_frame *frame = frames->items[position];
        if (previous && previous->function == frame->function) {
            // A compiler that splits a function inlines one part of it and calls the other.
            builder->tree.nodes.items[node].is_recursive |= has_own_frame && !frame->is_inlined;
        } else {
            has_own_frame = false;
            node = child_of(builder, node, frame->function);
            builder->tree.nodes.items[node].total += weight;
            if (previous)
                charge_site(builder, node, outward ? frame : previous, weight);
        }
        has_own_frame |= !frame->is_inlined;
        builder->tree.nodes.items[node].is_inlined &= frame->is_inlined;
        if (position == 0)
            builder->tree.nodes.items[node].self += weight;
        previous = frame;
    }
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const struct builder *builder = context;
    const struct function_node *a = &builder->tree.nodes.items[*(const uint32_t *)left];
    const struct function_node *b = &builder->tree.nodes.items[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    const struct profile_function *functions = builder->profile->functions.items;
    return strcmp(functions[a->function].label, functions[b->function].label);
}

static void order_children(struct builder *builder)
{
    struct function_tree *tree = &builder->tree;
    tree->children = mem_alloc(tree->nodes.count, sizeof *tree->children);
    uint32_t first_child = 0;
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        tree->children[node] = node + 1;
        tree->nodes.items[node].first_child = first_child;
        first_child += tree->nodes.items[node].child_count;
    }
    qsort_r(tree->children, tree->nodes.count - 1, sizeof *tree->children, compare_siblings,
            builder);
}

// frames->count if the function is not there.
static size_t innermost_call(const struct frame_list *frames, uint32_t function)
{
    size_t position = 0;
    while (position < frames->count && frames->items[position]->function != function)
        position++;
    return position;
}

struct function_tree function_tree_build(const struct profile *profile,
                                         const struct view_options *options, enum tree_kind kind,
                                         uint32_t function)
{
    struct builder builder = {.profile = profile};
    struct frame_list frames = {0};
    array_push(&builder.tree.nodes, (struct function_node){0});
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        view_stack_frames(profile, options, row->stack, &frames);
        size_t first = kind == TREE_WHOLE ? frames.count - 1 : innermost_call(&frames, function);
        if (first < frames.count)
            add_path(&builder, &frames, first, kind == TREE_CALLERS, row->amount.weight);
    }
    order_children(&builder);
    array_free(&frames);
    map_free(&builder.nodes);
    map_free(&builder.site_weights);
    return builder.tree;
}

void function_tree_free(struct function_tree *tree)
{
    array_free(&tree->nodes);
    free(tree->children);
}

// Pushes the rows under `parent`, last first. Cold children that are next to nothing even together
// get no row.
static void push_children(const struct function_tree *tree, const struct function_node *parent,
                          uint32_t depth, double least_weight, struct outline *pending)
{
    const uint32_t *children = &tree->children[parent->first_child];
    struct outline_row folded = {.depth = depth, .is_last = true};
    uint32_t warm = parent->child_count;
    for (; warm && (double)tree->nodes.items[children[warm - 1]].total < least_weight; warm--) {
        folded.folded_count++;
        folded.total += tree->nodes.items[children[warm - 1]].total;
    }
    folded.is_first = warm == 0;
    bool has_folded_row = folded.folded_count && (double)folded.total >= least_weight / 2;
    if (has_folded_row)
        array_push(pending, folded);
    for (uint32_t i = warm; i-- > 0;) {
        const struct function_node *child = &tree->nodes.items[children[i]];
        struct outline_row row = {.node = child,
                                  .depth = depth,
                                  .total = child->total,
                                  .is_first = i == 0,
                                  .is_last = i + 1 == warm && !has_folded_row};
        array_push(pending, row);
    }
}

struct outline function_tree_outline(const struct function_tree *tree, uint64_t levels,
                                     double min_percent)
{
    double least_weight = (double)tree->nodes.items[0].total * min_percent / 100;
    struct outline outline = {0}, pending = {0};
    push_children(tree, &tree->nodes.items[0], 0, least_weight, &pending);
    while (pending.count) {
        struct outline_row row = pending.items[--pending.count];
        array_push(&outline, row);
        if (row.node && row.depth + 1 < levels)
            push_children(tree, row.node, row.depth + 1, least_weight, &pending);
    }
    array_free(&pending);
    return outline;
}

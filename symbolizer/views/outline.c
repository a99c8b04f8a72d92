#include "views/outline.h"

static void reverse_from(struct outline *outline, size_t first)
{
    for (size_t end = outline->count; first + 1 < end; first++, end--) {
        struct outline_row row = outline->items[first];
        outline->items[first] = outline->items[end - 1];
        outline->items[end - 1] = row;
    }
}

// Pushes the rows under `parent`, last first. Cold children that are next to nothing even together
// get no row.
static void push_children(const struct call_tree *tree, uint32_t parent, double least_weight,
                          struct outline *pending)
{
    const struct call_node *nodes = tree->nodes.items;
    size_t first = pending->count;
    struct outline_row folded = {.depth = nodes[parent].depth};
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
        struct outline_row row = {
            .node = child, .depth = folded.depth, .total = nodes[child].total};
        if ((double)row.total < least_weight) {
            folded.folded_count++;
            folded.total += row.total;
        } else {
            array_push(pending, row);
        }
    }
    if (folded.folded_count && (double)folded.total >= least_weight / 2)
        array_push(pending, folded);
    if (pending->count == first)
        return;
    pending->items[first].is_first = true;
    pending->items[pending->count - 1].is_last = true;
    reverse_from(pending, first);
}

struct outline outline_make(const struct call_tree *tree, uint64_t levels, double min_percent)
{
    double least_weight = (double)tree->nodes.items[0].total * min_percent / 100;
    struct outline outline = {0}, pending = {0};
    push_children(tree, 0, least_weight, &pending);
    while (pending.count) {
        struct outline_row row = pending.items[--pending.count];
        array_push(&outline, row);
        if (row.node && row.depth + 1 < levels)
            push_children(tree, row.node, least_weight, &pending);
    }
    array_free(&pending);
    return outline;
}

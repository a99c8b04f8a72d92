#include "export/call_tree.h"

#include <string.h>

void call_tree_init(struct call_tree *tree, enum call_naming naming)
{
    *tree = (struct call_tree){.naming = naming};
    array_push(&tree->nodes, ((struct call_node){.name = "all", .module = ""}));
}

void call_tree_free(struct call_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->pending);
    interner_free(&tree->names);
    map_free(&tree->children);
    map_free(&tree->known);
}

static uint32_t find_or_add(struct call_tree *tree, struct call_node node)
{
    uint32_t name = intern_text(&tree->names, node.name);
    uint64_t *index = map_at(&tree->children, node.parent, name);
    if (!*index) {
        *index = tree->nodes.count;
        node.name = interner_text(&tree->names, name);
        node.depth = tree->nodes.items[node.parent].depth + 1;
        array_push(&tree->nodes, node);
    }
    if (!node.is_inlined)
        tree->nodes.items[*index].is_inlined = false;
    return (uint32_t)*index;
}

uint32_t call_tree_heading(struct call_tree *tree, uint32_t parent, const char *text)
{
    char *name = mem_printf("[%s]", text);
    uint32_t node =
        find_or_add(tree, (struct call_node){.parent = parent, .name = name, .module = ""});
    free(name);
    return node;
}

static uint32_t add_location(struct call_tree *tree, uint32_t node, uint32_t index)
{
    const struct profile *profile = tree->profile;
    const struct profile_location *location = &profile->locations.items[index];
    for (uint32_t i = location->frame_count; i-- > 0;) {
        const struct profile_frame *frame = &location->frames[i];
        const struct profile_function *function = &profile->functions.items[frame->function];
        struct call_node child = {
            .parent = node,
            .name = tree->naming == NAME_UNIQUELY ? function->label : function->name,
            .function = function,
            .module = profile->modules.items[function->module].name,
            .is_inlined = frame->is_inlined,
        };
        node = find_or_add(tree, child);
    }
    return node;
}

uint32_t call_tree_stack(struct call_tree *tree, uint32_t parent, const struct profile *profile,
                         uint32_t stack)
{
    if (profile != tree->profile)
        map_free(&tree->known);
    tree->profile = profile;

    const uint64_t *known = NULL;
    for (; stack && !(known = map_find(&tree->known, stack, parent));
         stack = profile->stacks.items[stack].caller)
        array_push(&tree->pending, stack);
    uint32_t node = known ? (uint32_t)*known : parent;
    while (tree->pending.count) {
        stack = tree->pending.items[--tree->pending.count];
        node = add_location(tree, node, profile->stacks.items[stack].location);
        *map_at(&tree->known, stack, parent) = node;
    }
    return node;
}

void call_tree_add(struct call_tree *tree, const struct profile *profile, size_t side,
                   unsigned groups)
{
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        uint32_t node = 0;
        for (enum export_group group = 0; group < GROUP_COUNT; group++) {
            if (!(groups & 1U << group))
                continue;
            const char *value = export_group_value(profile, row, group);
            node = call_tree_heading(tree, node, *value ? value : "none");
        }
        node = call_tree_stack(tree, node, profile, row->stack);
        tree->nodes.items[node].self[side] += row->amount.weight;
        tree->nodes.items[node].variance += row->amount.variance;
    }
}

static int compare_siblings(const void *first, const void *second, void *nodes)
{
    const struct call_node *a = (struct call_node *)nodes + *(const uint32_t *)first;
    const struct call_node *b = (struct call_node *)nodes + *(const uint32_t *)second;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent) : strcmp(a->name, b->name);
}

void call_tree_finish(struct call_tree *tree)
{
    struct call_node *nodes = tree->nodes.items;
    uint32_t count = (uint32_t)tree->nodes.count;
    uint32_t *order = mem_alloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        memcpy(nodes[i].total, nodes[i].self, sizeof nodes[i].total);
    }
    qsort_r(order + 1, count - 1, sizeof *order, compare_siblings, nodes);

    for (uint32_t i = count - 1; i > 0; i--) {
        struct call_node *sorted = &nodes[order[i]];
        sorted->next_sibling = nodes[sorted->parent].first_child;
        nodes[sorted->parent].first_child = order[i];

        struct call_node *parent = &nodes[nodes[i].parent];
        parent->variance += nodes[i].variance;
        for (size_t side = 0; side < CALL_TREE_SIDES; side++)
            parent->total[side] += nodes[i].total[side];
    }
    free(order);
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

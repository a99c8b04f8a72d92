#include "interactive/tree_search.h"

static bool comes_before(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    uint64_t first = tree->nodes.items[a].total, second = tree->nodes.items[b].total;
    return b == 0 || first > second || (first == second && a < b);
}

uint32_t tree_node_of_function(struct scene *scene)
{
    const struct call_tree *tree = scene_tree(scene);
    uint32_t best = 0;
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        if (call_tree_subject(tree, node)->key == scene->function && comes_before(tree, node, best))
            best = node;
    return best ? best : tree->nodes.items[0].first_child;
}

uint32_t tree_find(struct scene *scene, uint32_t after)
{
    const struct call_tree *tree = scene_tree(scene);
    bool *is_found = mem_alloc(tree->subjects.count, sizeof *is_found);
    uint32_t first = 0, next = 0;
    for (size_t i = 1; i < tree->subjects.count; i++)
        is_found[i] = scene_finds(scene, tree->subjects.items[i].name);
    after = is_found[tree->paths.nodes.items[after].frame] ? after : 0;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        if (!is_found[tree->paths.nodes.items[node].frame])
            continue;
        first = comes_before(tree, node, first) ? node : first;
        if (after && comes_before(tree, after, node) && comes_before(tree, node, next))
            next = node;
    }
    free(is_found);
    return next ? next : first;
}

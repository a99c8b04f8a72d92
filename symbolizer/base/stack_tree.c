#include "base/stack_tree.h"

#include "base/hash.h"

void stack_tree_init(struct stack_tree *tree)
{
    *tree = (struct stack_tree){0};
    array_extend_to(&tree->nodes, 1);
}

void stack_tree_free(struct stack_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->path);
    free(tree->slots);
    tree->slots = NULL;
}

static bool is_same(struct stack_node a, struct stack_node b)
{
    return a.caller == b.caller && a.frame == b.frame;
}

// The node's slot, or the free one where it belongs.
static uint32_t *probe(const struct stack_tree *tree, struct stack_node node)
{
    for (size_t i = hash_pair(node.caller, node.frame);; i++) {
        uint32_t *slot = &tree->slots[i & (tree->slot_count - 1)];
        if (*slot == 0 || is_same(tree->nodes.items[*slot], node))
            return slot;
    }
}

static void grow(struct stack_tree *tree)
{
    if (tree->nodes.count > UINT32_MAX / 2)
        out_of_memory();
    free(tree->slots);
    tree->slot_count = tree->slot_count ? tree->slot_count * 2 : 256;
    tree->slots = mem_alloc(tree->slot_count, sizeof *tree->slots);
    for (uint32_t stack = 1; stack < tree->nodes.count; stack++)
        *probe(tree, tree->nodes.items[stack]) = stack;
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t caller, uint32_t frame)
{
    struct stack_node node = {caller, frame};
    // A stack's new nodes are made in a row, so the next one is a good guess, and in the cache.
    uint32_t next = node.caller + 1;
    if (next < tree->nodes.count && is_same(tree->nodes.items[next], node))
        return next;
    if (tree->nodes.count >= tree->slot_count / 2)
        grow(tree);
    uint32_t *slot = probe(tree, node);
    if (*slot == 0) {
        *slot = (uint32_t)tree->nodes.count;
        array_push(&tree->nodes, node);
    }
    return *slot;
}

uint32_t stack_tree_add(struct stack_tree *tree, const uint32_t *frames, size_t count)
{
    struct id_list *path = &tree->path;
    size_t shared = 0;
    array_reserve(path, count);
    for (; count && shared < path->count; count--, shared++)
        if (tree->nodes.items[path->items[shared]].frame != frames[count - 1])
            break;
    uint32_t stack = shared ? path->items[shared - 1] : 0;
    for (path->count = shared; count; count--) {
        stack = stack_tree_child(tree, stack, frames[count - 1]);
        path->items[path->count++] = stack;
    }
    return stack;
}

void stack_tree_list(const struct stack_tree *tree, uint32_t stack, struct id_list *list)
{
    for (; stack; stack = tree->nodes.items[stack].caller)
        array_push(list, tree->nodes.items[stack].frame);
}

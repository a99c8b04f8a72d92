#include "base/stack_tree.h"
#include "unit.h"

TEST(a_stack_has_one_number_however_it_is_added)
{
    struct stack_tree tree;
    stack_tree_init(&tree);
    const uint32_t leaf_first[] = {7, 0, 5};
    uint32_t whole = stack_tree_add(&tree, leaf_first, 3);
    uint32_t caller = stack_tree_child(&tree, stack_tree_child(&tree, 0, 5), 0);
    ck_assert_uint_eq(stack_tree_child(&tree, caller, 7), whole);
    ck_assert_uint_eq(stack_tree_add(&tree, leaf_first, 3), whole);
    ck_assert_uint_eq(tree.nodes.count, 4);

    struct id_list frames = {0};
    stack_tree_list(&tree, whole, &frames);
    ck_assert_uint_eq(frames.count, 3);
    ck_assert_mem_eq(frames.items, leaf_first, sizeof leaf_first);
    array_free(&frames);
    stack_tree_free(&tree);
}

TEST(numbers_survive_growth)
{
    struct stack_tree tree;
    stack_tree_init(&tree);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t stack = 1; stack < 3000; stack++)
            ck_assert_uint_eq(stack_tree_child(&tree, stack / 3, stack % 3), stack);
    stack_tree_free(&tree);
}

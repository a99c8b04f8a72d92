#include "unit.h"
#include "unwind/recipe.h"

static struct recipe numbered(int number)
{
    struct recipe recipe;
    memset(&recipe, 0, sizeof recipe);
    recipe.registers[ARCH_REGISTER_SP].offsets[0] = number;
    return recipe;
}

TEST(recipes_keep_their_ids_until_and_after_the_table_is_full)
{
    enum {
        COUNT = 6000
    };
    static unsigned ids[COUNT];
    int kept = 0;
    for (int i = 0; i < COUNT; i++) {
        struct recipe recipe = numbered(i);
        ids[i] = recipes_add(&recipe);
        kept += ids[i] != NO_RECIPE;
    }
    ck_assert(kept > 3000 && kept < COUNT);
    for (int i = 0; i < COUNT; i++) {
        struct recipe recipe = numbered(i);
        const struct recipe *found = recipe_of(rule_make(RULE_COMPLEX, ids[i]));
        ck_assert_uint_eq(recipes_add(&recipe), ids[i]);
        ck_assert_int_eq(found ? found->registers[ARCH_REGISTER_SP].offsets[0] : -1,
                         ids[i] == NO_RECIPE ? -1 : i);
    }
}

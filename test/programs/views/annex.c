// Linked with shop.c, which has another function of this name.
#include "shop.h"

static __attribute__((used)) void helper(void)
{
    AT(in_second_helper);
}

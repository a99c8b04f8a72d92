#include "profile/differences.h"
#include "unit.h"

static const struct {
    const char *names[3], *differences[3];
} groups[] = {
    {{"f<std::ctype<char> >(std::locale const&)", "f<std::num_put<char> >(std::locale const&)"},
     {"ctype", "num_put"}},
    {{"v<int>::v(int const&)", "v<int>::v(int&&)"}, {"const&", "int&&"}},
    {{"f<int, long>()", "f<int>()"}, {"long", "int"}},
    {{"s<main::{lambda()#1}>()", "s<main::{lambda()#2}>()"}, {"lambda#1", "lambda#2"}},
    {{"m<Order, char>()", "m<Order, int>()", "m<Trade, int>()"}, {"char", "Order, int", "Trade"}},
    {{"same()", "same()"}, {"", ""}},
};

TEST_LOOP(each_name_gets_the_words_that_set_it_apart, sizeof groups / sizeof *groups)
{
    struct differing_name names[3];
    struct arena arena = {0};
    size_t count = 0;
    for (; count < 3 && groups[_i].names[count]; count++)
        names[count] = (struct differing_name){groups[_i].names[count], count, NULL};
    differences_find(names, count, &arena);
    for (size_t i = 0; i < count; i++)
        ck_assert_str_eq(names[i].difference, groups[_i].differences[names[i].number]);
    arena_free(&arena);
}

#include "symbols/demangle.h"

#include "base/memory.h"
#include "unit.h"

#include <string.h>

static const struct {
    const char *symbol, *full, *shortened;
} names[] = {
    {"main", "main", "main"},
    {"_Znot_mangled", "_Znot_mangled", "_Znot_mangled"},
    {"_Znwm@plt", "operator new(unsigned long)@plt", "operator new@plt"},
    {"_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max"},
    {"_ZNK1AIiEclEv", "A<int>::operator()() const", "A::operator()"},
    {"_ZlsIiEv1AIT_Ei", "void operator<< <int>(A<int>, int)", "operator<<"},
    {"_ZltIiEv1AIT_Ei", "void operator< <int>(A<int>, int)", "operator<"},
    {"_ZN1AIiEgtEi", "A<int>::operator>(int)", "A::operator>"},
    {"_ZN1AIiEptEv", "A<int>::operator->()", "A::operator->"},
    {"_ZeqIiEv1AIT_Ei", "void operator==<int>(A<int>, int)", "operator=="},
    {"_ZN1AIiED2Ev", "A<int>::~A()", "A::~A"},
    {"_Z4nameB5cxx11v", "name[abi:cxx11]()", "name"},
    {"_ZN12_GLOBAL__N_11fEi", "(anonymous namespace)::f(int)", "(anonymous namespace)::f"},
    {"_ZZNK1A1fEiENKUlcE0_clEc", "A::f(int) const::{lambda(char)#2}::operator()(char) const",
     "A::f::{lambda#2}::operator()"},
    {"_ZN4demo4main17h0123456789abcdefE", "demo::main", "demo::main"},
    {"_ZN41_$LT$a..B$LT$T$GT$$u20$as$u20$a..Work$GT$4work17h0123456789abcdefE",
     "<a::B<T> as a::Work>::work", "<a::B as a::Work>::work"},
    {"_RINvCs1234_4demo3runFEmEB2_", "demo::run::<fn() -> u32>", "demo::run"},
};

TEST_LOOP(demangles_in_full_and_short, COUNT_OF(names))
{
    char *full = demangle_full(names[_i].symbol), *shortened = demangle_short(names[_i].symbol);
    ck_assert_str_eq(full, names[_i].full);
    ck_assert_str_eq(shortened, names[_i].shortened);
    free(full);
    free(shortened);
}

TEST(unbalanced_name_is_left_whole)
{
    char *shortened = shorten_name("a<b(c");
    ck_assert_str_eq(shortened, "a<b(c");
    free(shortened);
}

TEST(stem_drops_clone_suffixes_only)
{
    ck_assert_uint_eq(symbol_stem_length("f.cold"), 1);
    ck_assert_uint_eq(symbol_stem_length("f.isra.0.part.12.cold"), 1);
    ck_assert_uint_eq(symbol_stem_length("f.lto_priv.1.cold"), strlen("f.lto_priv.1"));
    ck_assert_uint_eq(symbol_stem_length("sort.partition"), strlen("sort.partition"));
}

#include "symbols/paths.h"

#include "base/text.h"
#include "unit.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const spellings[][2] = {
    {"/src/./a//b.c", "/src/a/b.c"},  {"/src/build/../a.c", "/src/a.c"},      {"/../a.c", "/a.c"},
    {"./malloc/../../a.c", "../a.c"}, {"../../a/..b/c..", "../../a/..b/c.."}, {"", ""},
};

TEST_LOOP(tidies_each_spelling, COUNT_OF(spellings))
{
    char *tidy = path_tidy(spellings[_i][0]);
    ck_assert_str_eq(tidy, spellings[_i][1]);
    free(tidy);
}

TEST(source_behind_a_symbolic_link_is_still_found)
{
    ck_assert(mkdir("usr", 0700) == 0 && mkdir("usr/bin", 0700) == 0);
    ck_assert(mkdir("usr/include", 0700) == 0 && symlink("usr/bin", "bin") == 0);
    char *here = getcwd(NULL, 0), *path = mem_printf("%s/bin/../include", here);
    char *tidy = path_tidy_source(path);
    ck_assert(text_ends_with(tidy, "/usr/include"));
    free(tidy);
    free(path);
    free(here);
}

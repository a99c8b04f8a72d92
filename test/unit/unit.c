// The main() of every unit test program. It runs all of the program's tests, or the one that is
// named; --list prints their names.
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TESTS = 256,
    TIMEOUT_SECONDS = 120,
    OPEN_DIRECTORIES = 16
};

static struct {
    const TTest *test;
    int count;
} tests[MAX_TESTS];
static int test_count;
static char scratch[PATH_MAX];

void unit_register(const TTest *test, int count)
{
    if (test_count == MAX_TESTS) {
        fprintf(stderr, "%s: more than %d tests in one program\n", test->file, MAX_TESTS);
        exit(EXIT_FAILURE);
    }
    tests[test_count].test = test;
    tests[test_count++].count = count;
}

static void enter_empty_directory(void)
{
    char name[] = "XXXXXX";
    if (chdir(scratch) != 0 || !mkdtemp(name) || chdir(name) != 0)
        ck_abort_msg("cannot make a directory in %s", scratch);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static Suite *suite_of(const char *program, const char *only)
{
    Suite *suite = suite_create(program);
    for (int i = 0; i < test_count; i++) {
        if (only && strcmp(only, tests[i].test->name) != 0)
            continue;
        TCase *test_case = tcase_create(tests[i].test->name);
        tcase_set_timeout(test_case, TIMEOUT_SECONDS);
        tcase_add_checked_fixture(test_case, enter_empty_directory, NULL);
        tcase_add_loop_test(test_case, tests[i].test, 0, tests[i].count);
        suite_add_tcase(suite, test_case);
    }
    return suite;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (int i = 0; i < test_count; i++)
            puts(tests[i].test->name);
        return EXIT_SUCCESS;
    }

    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/sampler-unit-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(suite_of(argv[0], argv[1]));
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(scratch, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "interpreters/language.h"

#include <string.h>

static const struct language *const languages[] = {&python_language, NULL};

static bool matches_nothing(const char *name)
{
    (void)name;
    return false;
}

static enum native_role always_foreign(const struct symbol_function *function)
{
    (void)function;
    return NATIVE_FOREIGN;
}

static bool never_schedules(const struct symbol_function *function)
{
    (void)function;
    return false;
}

const struct language *language_find(struct bytes name)
{
    static const struct language unknown = {
        .name = "interpreted",
        .title = "interpreted",
        .versions = "other versions",
        .unseen_locks = "its own locks",
        .is_own_binary = matches_nothing,
        .is_fiber_binary = matches_nothing,
        .role_of = always_foreign,
        .is_scheduler = never_schedules,
    };
    for (const struct language *const *each = languages; *each; each++)
        if (name.size == strlen((*each)->name) && memcmp(name.data, (*each)->name, name.size) == 0)
            return *each;
    return &unknown;
}

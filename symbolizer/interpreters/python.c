#include "interpreters/language.h"

#include <fnmatch.h>

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_own_binary(const char *name)
{
    return matches("?(lib)python*([0-9.])*([dt])?(-dbg)?(.so*)", name);
}

static bool is_fiber_binary(const char *name)
{
    return matches("?(_)greenlet.*so", name);
}

static enum native_role role_of(const struct symbol_function *function)
{
    if (matches("@(gc_collect_main|_PyGC_Collect|take_gil)?(.*)", function->short_name))
        return NATIVE_NOTABLE;
    bool is_own = matches("@(?(_)Py[A-Z_]|_TAIL_CALL_)*", function->short_name) ||
                  matches("?(*/)@(Include|Objects|Parser|Python)/*.[ch]", function->file);
    return is_own ? NATIVE_MACHINERY : NATIVE_FOREIGN;
}

static bool is_scheduler(const struct symbol_function *function)
{
    return matches("?(*.)run?(_forever)", function->linkage_name) &&
           matches("*/@(asyncio/*|trio/_core/_run|gevent/hub|eventlet/hubs/hub).py",
                   function->file);
}

const struct language python_language = {
    .name = "python",
    .title = "Python",
    .versions = "3.9 to 3.15",
    .unseen_locks = "threading.Lock and its kin",
    .is_own_binary = is_own_binary,
    .is_fiber_binary = is_fiber_binary,
    .role_of = role_of,
    .is_scheduler = is_scheduler,
};

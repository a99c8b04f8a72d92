#include "health/runtimes.h"

#define NODE_NAMES "--perf-basic-prof --interpreted-frames-native-stack"

static const struct runtime runtimes[] = {
    {"libjvm.so", "java",
     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer",
     "-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer", true, true},
    {"libnode.so", "node", NODE_NAMES, NULL, NULL, true, false},
    {"node", "node", NODE_NAMES, NULL, NULL, true, false},
    {"mono", "mono", "--jitmap", "MONO_DEBUG=disable_omit_fp", NULL, false, false},
};

const struct runtime *runtime_in(const struct profile *profile)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes);
         runtime++)
        for (size_t i = 0; i < profile->modules.count; i++)
            if (text_starts_with(profile->modules.items[i].name, runtime->module))
                return runtime;
    return NULL;
}

bool runtime_was_given(const struct diagnosis *d, const char *option)
{
    const struct catalog *catalog = &d->recording->catalog;
    for (size_t i = 0; i < catalog->images.count; i++)
        if (strstr(catalog->images.items[i].command_line, option))
            return true;
    return false;
}

const char *runtime_missing_options(const struct diagnosis *d, const char *options)
{
    struct arena *arena = &d->profile->arena;
    const char *missing = "";
    for (size_t length; options && *options; options += length + !!options[length]) {
        length = strcspn(options, " ");
        const char *option = arena_copy(arena, options, length);
        if (!runtime_was_given(d, option))
            missing = arena_printf(arena, "%s%s%s", missing, *missing ? " " : "", option);
    }
    return missing;
}

#include "profile/own_code.h"

#include "base/file.h"
#include "recording/machinery.h"

// A value of --mine-path or --not-mine.
struct code_place {
    char *text;      // without a final slash
    char *real_path; // NULL unless it exists here
};

static const char *const LIBRARY_SOURCES[] = {
    "/usr/?(local/)@(include|lib|lib64|share|go)/*",
    "/usr/src/@(debug|rustc-*)/*",
    "/@(rustc|rust/deps|nix/store)/*",
    "/opt/*/include/*",
    "?(*/)@(include/c++|lib/gcc|lib/clang|libstdc++-v3|libgcc|sysdeps|rustlib)/*",
    "?(*/)@(site-packages|dist-packages|node_modules|lib/python[23].+([0-9])?(t))/*",
    "?(*/)@(.cargo/registry|.cargo/git|pkg/mod|.conan?(2)|vcpkg_installed|_deps)/*",
    "?(*/)@(third_party|third-party|thirdparty|3rdparty|vendor)/*",
    "?(*/)@(envs/*/include|sysroot/usr/include)/*",
    "@(<frozen *|<built-in>|node:*)",
    NULL,
};
static const char *const LIBRARY_MODULES[] = {
    "?(/usr|/usr/local)/lib?(32|64)/*",
    "*/@(site-packages|dist-packages|node_modules|lib-dynload|jvm|nix/store)/*",
    "*/@(libc|libm|libstdc++|libc++?(abi)|libgcc_s|libgomp|libjvm|libstd-*|ld-linux*).so*",
    NULL,
};
static const char *const LIBRARY_NAMES[] = {
    "?(<)?(&)@(std|core|alloc|hashbrown|__gnu_cxx|__cxxabiv1|boost)::*",
    "@(_start|_init|_fini|__libc_*|__rust_*|__rdl_*|operator new*|operator delete*|*@plt)",
    "?(L)@(java|javax|jdk|sun|com[./]sun|kotlin|scala|System|runtime)[./]*",
    NULL,
};

static struct code_place make_place(const char *text)
{
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == '/')
        length--;
    return (struct code_place){mem_strndup(text, length), realpath(text, NULL)};
}

void own_code_init(struct own_code *own, const struct selection *selection,
                   const struct catalog *catalog)
{
    *own = (struct own_code){.catalog = catalog};
    for (size_t i = 0; i < selection->mine_paths.count; i++)
        array_push(&own->mine, make_place(selection->mine_paths.items[i]));
    for (size_t i = 0; i < selection->not_mine_paths.count; i++)
        array_push(&own->not_mine, make_place(selection->not_mine_paths.items[i]));
}

static void free_places(struct code_place *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(places[i].text);
        free(places[i].real_path);
    }
    free(places);
}

void own_code_free(struct own_code *own)
{
    free_places(own->mine.items, own->mine.count);
    free_places(own->not_mine.items, own->not_mine.count);
    array_free(&own->by_function);
    map_free(&own->by_place);
}

// What follows `start` in the path, if that is whole parts of it; else NULL.
static const char *after_parts(const char *path, const char *start)
{
    if (!start || !text_starts_with(path, start))
        return NULL;
    const char *rest = path + strlen(start);
    return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

// The part of the path below the place; NULL if it lies elsewhere. A place that does not exist here
// may be anywhere in the path, as in a profile from another machine.
static const char *below(const struct code_place *place, const char *path)
{
    if (name_matches(place->text, path) || name_matches(place->text, path_base_name(path)))
        return "";
    const char *rest = after_parts(path, place->real_path);
    rest = rest ? rest : after_parts(path, place->text);
    for (const char *at = path; !rest && !place->real_path && (at = strchr(at, '/'));)
        rest = after_parts(++at, place->text);
    return rest;
}

static bool is_own_module(const struct own_code *own, const struct symbol_module *module,
                          bool has_source)
{
    const struct catalog *catalog = own->catalog;
    if (module->is_jit || module->is_interpreted)
        return true;
    if (module->flags & MODULE_VDSO || *module->path == '[' ||
        machinery_is_own_binary(catalog, module))
        return false;
    // Where a runtime names the code that it generates, the program is that runtime.
    if (module->flags & MODULE_MAIN)
        return has_source || !catalog->has_generated_names;
    return !text_matches_any(LIBRARY_MODULES, module->path);
}

static bool is_own_place(const struct own_code *own, const struct symbol_module *module,
                         const char *file)
{
    for (size_t i = 0; i < own->not_mine.count; i++)
        if (below(&own->not_mine.items[i], file) || below(&own->not_mine.items[i], module->path) ||
            name_matches(own->not_mine.items[i].text, module->name))
            return false;
    bool is_named = false;
    for (size_t i = 0; i < own->mine.count; i++) {
        const struct code_place *place = &own->mine.items[i];
        const char *rest = below(place, file), *module_rest = below(place, module->path);
        if (rest && !text_matches_any(LIBRARY_SOURCES, rest))
            return true;
        is_named |= name_matches(place->text, module->name) || (module_rest && !*module_rest) ||
                    (module_rest && !*file && !text_matches_any(LIBRARY_SOURCES, module_rest));
    }
    return (own->mine.count ? is_named : is_own_module(own, module, *file)) &&
           !text_matches_any(LIBRARY_SOURCES, file);
}

// Generated code without a file is the user's if its name has a class in it, unlike a stub's.
static bool has_library_name(const struct symbol_function *function)
{
    return text_matches_any(LIBRARY_NAMES, function->short_name) ||
           (function->module->is_jit && !strpbrk(function->short_name, "./") &&
            !strstr(function->short_name, "::"));
}

bool own_code_has(struct own_code *own, const struct symbol_frame *frame)
{
    const struct symbol_function *function = frame->function;
    array_extend_to(&own->by_function, (size_t)function->id + 1);
    uint8_t *verdict = &own->by_function.items[function->id];
    if (*verdict == 0) {
        const char *file = *function->file ? function->file : frame->file;
        uint64_t *place = map_at(&own->by_place, (uintptr_t)file, function->module->id);
        if (*place == 0)
            *place = 1U + is_own_place(own, function->module, file);
        *verdict = (uint8_t)(1 + (*place == 2 && (*file || !has_library_name(function))));
    }
    return *verdict == 2;
}

#include "symbols/debian.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

// /lib and /usr/lib are one directory, which packages call by either name.
static const char *without_usr(const char *path)
{
    return text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool lists(const char *list, const char *path)
{
    FILE *file = fopen(list, "re");
    char *line = NULL;
    size_t room = 0;
    bool is_listed = false;
    while (file && !is_listed && getline(&line, &room, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        is_listed = strcmp(without_usr(line), without_usr(path)) == 0;
    }
    free(line);
    if (file)
        fclose(file);
    return is_listed;
}

// Among those whose names begin with `length` characters of the file's.
static char *find_owner(const char *path, const char *sysroot, int length)
{
    char *pattern = mem_printf("%s/var/lib/dpkg/info/%.*s*.list", sysroot ? sysroot : "", length,
                               path_base_name(path));
    char *owner = NULL;
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !owner; i++) {
        const char *name = path_base_name(found.gl_pathv[i]), *colon = strchr(name, ':');
        if (lists(found.gl_pathv[i], path))
            owner = mem_strndup(name, (size_t)((colon ? colon : strrchr(name, '.')) - name));
    }
    globfree(&found);
    free(pattern);
    return owner;
}

// A few sources keep a package of their own for it.
static char *debug_package_of(const char *package)
{
    static const char *const versioned[] = {"python3.", "libpython3.", "openjdk-"};
    if (strcmp(package, "libc6") == 0)
        return mem_strdup("libc6-dbg");
    for (size_t i = 0; i < COUNT_OF(versioned); i++) {
        size_t length = strlen(versioned[i]);
        if (text_starts_with(package, versioned[i]))
            return mem_printf("%.*s-dbg", (int)(length + strcspn(package + length, "-")), package);
    }
    return mem_printf("%s-dbgsym", package);
}

char *debian_debug_package(const char *path, const char *sysroot)
{
    const int likely_length = 4;
    const char *place = without_usr(path);
    if (!text_starts_with(place, "/lib") && !text_starts_with(place, "/bin/") &&
        !text_starts_with(place, "/sbin/"))
        return NULL;
    char *real = sysroot ? NULL : realpath(path, NULL);
    char *owner = find_owner(real ? real : path, sysroot, likely_length);
    if (!owner)
        owner = find_owner(real ? real : path, sysroot, 0);
    char *package = owner ? debug_package_of(owner) : NULL;
    free(owner);
    free(real);
    return package;
}

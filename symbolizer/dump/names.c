#include "dump/names.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

enum {
    SEQUENCE_DIGITS = 6
};

// Steps past `prefix` and at least `fewest` digits, if they are there.
static const char *skip_numbered(const char *text, const char *prefix, size_t fewest)
{
    if (!text_starts_with(text, prefix))
        return text;
    size_t digits = strspn(text + strlen(prefix), DIGITS);
    return digits >= fewest ? text + strlen(prefix) + digits : text;
}

static bool is_sibling_suffix(const char *suffix)
{
    return *suffix && !*skip_numbered(skip_numbered(suffix, ".", SEQUENCE_DIGITS), ".uid-", 1);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

struct path_list dump_sibling_paths(const char *name)
{
    struct path_list list = {0};
    char *directory = path_directory(name);
    DIR *listing = opendir(directory);
    free(directory);
    if (!listing)
        return list;
    const char *base = path_base_name(name);
    size_t length = strlen(base);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (text_starts_with(entry->d_name, base) && is_sibling_suffix(entry->d_name + length))
            array_push(&list, mem_printf("%s%s", name, entry->d_name + length));
    closedir(listing);
    array_sort(&list, compare_paths);
    return list;
}

bool dump_name_is_pattern(const char *name)
{
    return strstr(name, "%p") && access(name, F_OK) != 0;
}

struct path_list dump_pattern_paths(const char *name)
{
    struct buffer pattern = {0};
    for (; *name; name++) {
        if (text_starts_with(name, "%p")) {
            buffer_append_text(&pattern, "[0-9]*");
            name++;
        } else {
            buffer_printf(&pattern, "%s%c", strchr("\\*?[", *name) ? "\\" : "", *name);
        }
    }
    struct path_list list = {0};
    glob_t found;
    if (glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            array_push(&list, mem_strdup(found.gl_pathv[i]));
        globfree(&found);
    }
    buffer_free(&pattern);
    array_sort(&list, compare_paths);
    return list;
}

void path_list_free(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    array_free(list);
}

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

// NAME.000001.uid-N is a sibling both of NAME and of NAME.000001.
static void index_entry(struct sibling_index *index, const char *prefix, const char *entry)
{
    for (const char *dot = strchr(entry, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (!is_sibling_suffix(dot))
            continue;
        char *path = mem_printf("%s%s", prefix, entry);
        size_t number = intern(&index->names, path, strlen(path) - strlen(dot));
        array_extend_to(&index->siblings, number + 1);
        array_push(&index->siblings.items[number], path);
    }
}

static void index_directory_of(struct sibling_index *index, const char *name)
{
    size_t known = index->directories.keys.count;
    uint32_t number = intern(&index->directories, name, (size_t)(path_base_name(name) - name));
    if (number < known)
        return;
    const char *prefix = interner_text(&index->directories, number);
    char *directory = path_directory(name);
    DIR *listing = opendir(directory);
    free(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        index_entry(index, prefix, entry->d_name);
    closedir(listing);
}

struct path_list sibling_index_find(struct sibling_index *index, const char *name)
{
    index_directory_of(index, name);
    uint32_t number = interner_find(&index->names, name, strlen(name));
    if (number == INTERN_ABSENT)
        return (struct path_list){0};
    array_sort(&index->siblings.items[number], compare_paths);
    return index->siblings.items[number];
}

void sibling_index_free(struct sibling_index *index)
{
    for (size_t i = 0; i < index->siblings.count; i++)
        path_list_free(&index->siblings.items[i]);
    array_free(&index->siblings);
    interner_free(&index->names);
    interner_free(&index->directories);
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

char *dump_path_of_process(const char *name, pid_t pid)
{
    struct buffer path = {0};
    for (const char *mark; (mark = strstr(name, "%p")); name = mark + strlen("%p"))
        buffer_printf(&path, "%.*s%d", (int)(mark - name), name, pid);
    buffer_append_text(&path, name);
    return path.data;
}

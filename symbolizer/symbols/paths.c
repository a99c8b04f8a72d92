#include "symbols/paths.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

char *path_tidy(const char *path)
{
    char *tidy = mem_strdup(path), *root = tidy + (path[0] == '/'), *end = root;
    size_t removable = 0; // parts that a ".." can cancel
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        bool is_here = length == 1 && part[0] == '.';
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && removable) {
            char *slash = memrchr(root, '/', (size_t)(end - root));
            end = slash ? slash : root;
            removable--;
        } else if (!is_here && !(is_up && root > tidy)) {
            if (end > root)
                *end++ = '/';
            end = mempcpy(end, part, length);
            removable += !is_up;
        }
        part += length;
    }
    *end = '\0';
    return tidy;
}

char *path_tidy_source(const char *path)
{
    char *tidy = path_tidy(path);
    if (path[0] != '/' || !strstr(path, "/../") || access(tidy, F_OK) == 0)
        return tidy;
    char *real = realpath(path, NULL);
    free(real ? tidy : NULL);
    return real ? real : tidy;
}

// Replaces the first link in the absolute `*path` by its target. False if there is none.
static bool follow_first_link(const char *root, char **path)
{
    char target[PATH_MAX];
    for (size_t start = 0, end; (*path)[start]; start = end) {
        end = start + 1 + strcspn(*path + start + 1, "/");
        char *part = mem_printf("%s%.*s", root, (int)end, *path);
        ssize_t length = readlink(part, target, sizeof target);
        free(part);
        if (length <= 0)
            continue;
        char *joined = mem_printf("%.*s/%.*s%s", target[0] == '/' ? 0 : (int)start, *path,
                                  (int)length, target, *path + end);
        free(*path);
        *path = path_tidy(joined);
        free(joined);
        return true;
    }
    return false;
}

char *path_within(const char *root, const char *path)
{
    enum {
        MAX_LINKS = 40
    };
    char *inner = mem_printf("%s%s", path[0] == '/' ? "" : "/", path);
    for (int links = 0; links < MAX_LINKS && follow_first_link(root, &inner);)
        links++;
    char *whole = mem_printf("%s%s", root, inner);
    free(inner);
    return whole;
}

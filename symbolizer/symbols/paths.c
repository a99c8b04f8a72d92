#include "symbols/paths.h"

#include "base/text.h"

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

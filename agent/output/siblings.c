#include "output/siblings.h"

#include "os/syscall.h"
#include "os/text.h"

#include <dirent.h>
#include <string.h>

void siblings_visit(const char *root, void (*visit)(const char *suffix, void *argument),
                    void *argument)
{
    union {
        char path[PATH_MAX];
        struct dirent64 alignment;
    } buffer;
    const char *name = root + strlen(root);
    while (name[-1] != '/')
        name--;
    text_format(buffer.path, sizeof buffer.path, "%.*s", (int)(name - root), root);
    int fd = sys_open(buffer.path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    for (long size; (size = sys(getdents64, fd, &buffer, sizeof buffer)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer.path + at);
            const char *suffix = entry->d_name;
            if (text_skip(&suffix, name) && *suffix == '.')
                visit(suffix, argument);
            at += entry->d_reclen;
        }
    sys(close, fd);
}

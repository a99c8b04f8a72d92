#include "os/directory.h"

#include "os/syscall.h"

#include <dirent.h>

void directory_visit(const char *path, void (*visit)(const char *name, void *argument),
                     void *argument)
{
    _Alignas(struct dirent64) char entries[4096];
    int fd = sys_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    for (long size; (size = sys(getdents64, fd, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            visit(entry->d_name, argument);
            at += entry->d_reclen;
        }
    sys(close, fd);
}

#include "os/kernel_file.h"

#include "os/syscall.h"
#include "os/text.h"

long kernel_file_read(const char *path, char *ret, size_t size)
{
    ret[0] = '\0';
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    long length = sys(read, fd, ret, size);
    sys(close, fd);
    if (length > 0)
        ret[length - 1] = '\0';
    return length ? length : -ENODATA;
}

void kernel_file_each_line(const char *path, void (*take)(const char *line, void *), void *argument)
{
    char block[4096] = "", line[128];
    size_t length = 0;
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return;
    for (long size; (size = sys(read, fd, block, sizeof block)) > 0;)
        for (long i = 0; i < size; i++) {
            line[length] = block[i] == '\n' ? '\0' : block[i];
            length += length + 1 < sizeof line;
            if (block[i] == '\n') {
                take(line, argument);
                length = 0;
            }
        }
    sys(close, fd);
}

const char *kernel_file_line(const char *text, const char *prefix)
{
    while (*text && !text_skip(&text, prefix)) {
        while (*text && *text++ != '\n')
            continue;
    }
    return *text ? text : NULL;
}

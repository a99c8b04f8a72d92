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

const char *kernel_file_line(const char *text, const char *prefix)
{
    while (*text && !text_skip(&text, prefix)) {
        while (*text && *text++ != '\n')
            continue;
    }
    return *text ? text : NULL;
}

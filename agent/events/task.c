#include "events/task.h"

#include "os/text.h"

#include <errno.h>
#include <string.h>

// Drops the final newline. Returns the length with it, or a negative errno.
static long read_file(pid_t tid, const char *name, char *ret, size_t size)
{
    char path[64];
    text_format(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    long length = sys(read, fd, ret, size);
    sys(close, fd);
    if (length > 0)
        ret[length - 1] = '\0';
    return length ? length : -ENODATA;
}

// The file holds "running", or the call and its arguments, then the stack pointer and the pc.
int task_read_position(pid_t tid, struct registers *ret)
{
    char line[256] = "";
    long length = read_file(tid, "syscall", line, sizeof line);
    if (length < 0)
        return (int)length;
    *ret = (struct registers){0};
    for (const char *text = line; *text;) {
        if (!text_skip(&text, " 0x")) {
            text++;
            continue;
        }
        ret->sp = ret->pc;
        ret->pc = text_number(&text, 16);
    }
    return ret->sp && ret->pc;
}

// The line starts "tid (name) state", and only the name can hold a parenthesis.
int task_is_blocked(pid_t tid)
{
    char line[64] = "";
    long end = read_file(tid, "stat", line, sizeof line);
    if (end < 0)
        return (int)end;
    while (end && line[end - 1] != ')')
        end--;
    return end && end + 1 < (long)sizeof line ? line[end + 1] != 'R' : -ENODATA;
}

bool task_read_name(pid_t tid, char ret[THREAD_NAME_SIZE + 1])
{
    memset(ret, 0, THREAD_NAME_SIZE + 1);
    return read_file(tid, "comm", ret, THREAD_NAME_SIZE + 1) > 0;
}

#include "events/task.h"

#include "os/kernel_file.h"
#include "os/text.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

// The link reads "pid/task/tid".
pid_t task_own_id(void)
{
    char link[32] = "";
    const char *rest = link;
    sys(readlinkat, AT_FDCWD, "/proc/thread-self", link, sizeof link - 1);
    text_number(&rest, 10);
    return (pid_t)(text_skip(&rest, "/task/") ? (long)text_number(&rest, 10) : sys(gettid));
}

// The last id on its line is the one in the thread's own namespace.
static void take_inner_id(const char *line, void *ret)
{
    for (bool is_wanted = text_skip(&line, "NSpid:"); is_wanted && text_skip(&line, "\t");)
        *(pid_t *)ret = (pid_t)text_number(&line, 10);
}

static bool is_listed_as(pid_t tid, pid_t id)
{
    char path[64];
    pid_t inner = 0;
    text_format(path, sizeof path, "/proc/self/task/%d/status", id);
    kernel_file_each_line(path, take_inner_id, &inner);
    return inner == tid;
}

pid_t task_listed_id(pid_t tid)
{
    union {
        char bytes[2048];
        struct dirent64 alignment;
    } buffer;
    int fd = task_own_id() == sys(gettid) ? -1 : sys_open("/proc/self/task", O_RDONLY);
    pid_t found = 0;
    for (long size; fd >= 0 && !found && (size = sys(getdents64, fd, &buffer, sizeof buffer)) > 0;)
        for (long at = 0; at < size && !found;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer.bytes + at);
            const char *name = entry->d_name;
            pid_t id = (pid_t)text_number(&name, 10);
            found = id && is_listed_as(tid, id) ? id : 0;
            at += entry->d_reclen;
        }
    if (fd >= 0)
        sys(close, fd);
    return found ? found : tid;
}

static long read_file(pid_t id, const char *name, char *ret, size_t size)
{
    char path[64];
    text_format(path, sizeof path, "/proc/self/task/%d/%s", id, name);
    return kernel_file_read(path, ret, size);
}

// The file holds "running", or the call and its arguments, then the stack pointer and the pc.
int task_read_call(pid_t id, struct registers *ret, uintptr_t *ret_first_argument)
{
    char line[256];
    long length = read_file(id, "syscall", line, sizeof line);
    if (length < 0)
        return (int)length;
    *ret = (struct registers){0};
    *ret_first_argument = 0;
    bool is_first = line[0] != '-';
    for (const char *text = line; *text;) {
        if (!text_skip(&text, " 0x")) {
            text++;
            continue;
        }
        ret->sp = ret->pc;
        ret->pc = text_number(&text, 16);
        if (is_first)
            *ret_first_argument = ret->pc;
        is_first = false;
    }
    if (!ret->sp || !ret->pc)
        return STATE_RUNNING;
    // Outside a call, it waits for a page or for a debugger.
    return line[0] == '-' && task_read_state(id) == STATE_STOPPED ? STATE_STOPPED : STATE_BLOCKED;
}

int task_read_position(pid_t id, struct registers *ret)
{
    uintptr_t first_argument;
    return task_read_call(id, ret, &first_argument);
}

// The line starts "tid (name) state", and only the name can hold a parenthesis.
int task_read_state(pid_t id)
{
    char line[64];
    long end = read_file(id, "stat", line, sizeof line);
    if (end < 0)
        return (int)end;
    while (end && line[end - 1] != ')')
        end--;
    if (!end || end + 1 >= (long)sizeof line)
        return -ENODATA;
    char state = line[end + 1];
    return state == 'R'                   ? STATE_RUNNING
           : state == 'T' || state == 't' ? STATE_STOPPED
                                          : STATE_BLOCKED;
}

// The line holds its CPU time, that delay and its turns. It is all zeros where they are not kept.
bool task_read_delay(pid_t id, uint64_t *ret)
{
    char line[80];
    const char *rest = line;
    if (read_file(id, "schedstat", line, sizeof line) < 0)
        return false;
    text_number(&rest, 10);
    text_skip(&rest, " ");
    *ret = text_number(&rest, 10);
    return text_skip(&rest, " ") && text_number(&rest, 10);
}

static void take_mask(const char *line, void *ret)
{
    if (text_skip(&line, "SigBlk:\t"))
        *(uint64_t *)ret = text_number(&line, 16);
}

uint64_t task_read_signal_mask(pid_t id)
{
    char path[64];
    uint64_t mask = 0;
    text_format(path, sizeof path, "/proc/self/task/%d/status", id);
    kernel_file_each_line(path, take_mask, &mask);
    return mask;
}

bool task_read_name(pid_t id, char ret[THREAD_NAME_SIZE + 1])
{
    memset(ret, 0, THREAD_NAME_SIZE + 1);
    return read_file(id, "comm", ret, THREAD_NAME_SIZE + 1) > 0;
}

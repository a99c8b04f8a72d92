#include "attach/line.h"

#include "attach/cpu.h"
#include "attach/procfs.h"
#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PARCEL_SIZE = 4 * CHUNK_MAX_PAYLOAD,
    READ_SIZE = 64 * 1024,
    MOST_READS = 32,
    SEND_PATIENCE_MS = 500,
    EXIT_PATIENCE_GLANCES = 200,
    GLANCE_US = 100,
};

// It is looked at before it is opened, since the process could have put anything there.
static int open_pipe(pid_t watcher, int number, uint64_t inode, int access)
{
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, "fd/%d", number);
    int place = open(procfs_path(watcher, name).text, O_PATH | O_CLOEXEC), fd = -1;
    if (place < 0)
        return -1;
    snprintf(name, sizeof name, "/proc/self/fd/%d", place);
    errno = EPROTO;
    if (fstat(place, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_ino == inode)
        fd = open(name, access | O_NONBLOCK | O_CLOEXEC);
    close(place);
    return fd;
}

static void read_unwinder(struct buffer *ret)
{
    struct link_map *library;
    struct error ignored;
    void *handle = dlopen(cpu_facts.unwinder, RTLD_LAZY | RTLD_LOCAL);
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 &&
        !file_read_whole(library->l_name, SIZE_MAX, ret, &ignored))
        buffer_truncate(ret, 0);
}

static bool send_down(const struct line *line, const void *data, size_t size)
{
    struct pollfd room = {line->down, POLLOUT, 0};
    for (size_t done = 0; done < size;) {
        ssize_t count = write(line->down, (const char *)data + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (errno != EAGAIN || poll(&room, 1, SEND_PATIENCE_MS) == 0)
            return false;
    }
    return true;
}

bool line_open(struct line *ret, const struct injection *injection, uint64_t control,
               struct error *why)
{
    const struct attach_point *point = &injection->point;
    struct buffer unwinder = {0};
    if (point->wants_unwinder)
        read_unwinder(&unwinder);
    struct attach_greeting greeting = {control, unwinder.size};
    *ret = (struct line){.down = -1, .watcher = injection->watcher, .control = control};
    bool is_open =
        (ret->up = open_pipe(ret->watcher, point->up_fd, point->up_inode, O_RDONLY)) >= 0 &&
        (ret->down = open_pipe(ret->watcher, point->down_fd, point->down_inode, O_WRONLY)) >= 0 &&
        send_down(ret, &greeting, sizeof greeting) && send_down(ret, unwinder.data, unwinder.size);
    if (!is_open) {
        error_set_errno(why, "the agent's pipes cannot be opened");
        line_close(ret);
    }
    buffer_free(&unwinder);
    return is_open;
}

void line_send_control(struct line *line, uint64_t control)
{
    if (line->down >= 0 && control != line->control &&
        write(line->down, &control, sizeof control) == sizeof control)
        line->control = control;
}

void line_hang_up(struct line *line)
{
    if (line->down >= 0)
        close(line->down);
    line->down = -1;
}

static bool deliver(struct line *line, struct sink *sink, struct error *err)
{
    struct buffer *inbox = &line->inbox;
    struct attach_parcel parcel = {0};
    size_t at = 0;
    bool is_written = true;
    for (; is_written && inbox->size - at >= sizeof parcel; at += sizeof parcel + parcel.size) {
        memcpy(&parcel, inbox->data + at, sizeof parcel);
        if (parcel.size > inbox->size - at - sizeof parcel)
            break;
        struct bytes chunks = {(const uint8_t *)inbox->data + at + sizeof parcel, parcel.size};
        is_written = sink_write(sink, parcel.sequence, chunks, err);
    }
    if (at)
        memmove(inbox->data, inbox->data + at, inbox->size - at);
    buffer_truncate(inbox, inbox->size - at);
    if (parcel.size > MAX_PARCEL_SIZE)
        line_close(line);
    return is_written;
}

// Its pipes close a moment before the kernel stops listing it.
static void await_exit(pid_t watcher)
{
    for (int i = 0; i < EXIT_PATIENCE_GLANCES && access(procfs_path(watcher, "").text, F_OK) == 0;
         i++)
        usleep(GLANCE_US);
}

bool line_receive(struct line *line, struct sink *sink, struct error *err)
{
    char block[READ_SIZE];
    ssize_t count = -1;
    for (int i = 0; i < MOST_READS && (count = read(line->up, block, sizeof block)) > 0; i++)
        buffer_append(&line->inbox, block, (size_t)count);
    bool is_written = deliver(line, sink, err);
    if (count == 0) {
        await_exit(line->watcher);
        line_close(line);
    }
    return is_written;
}

void line_close(struct line *line)
{
    line_hang_up(line);
    if (line->up >= 0)
        close(line->up);
    line->up = -1;
    buffer_free(&line->inbox);
}

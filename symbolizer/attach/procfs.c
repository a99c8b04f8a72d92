#include "attach/procfs.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

struct procfs_path procfs_path(pid_t id, const char *name)
{
    struct procfs_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", id, name);
    return path;
}

bool procfs_read(pid_t id, const char *name, struct buffer *ret)
{
    char block[4096];
    ssize_t size = -1;
    int fd = open(procfs_path(id, name).text, O_RDONLY | O_CLOEXEC);
    buffer_truncate(ret, 0);
    while (fd >= 0 && (size = read(fd, block, sizeof block)) > 0)
        buffer_append(ret, block, (size_t)size);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return size == 0;
}

// The rest of the line that has this label; empty if there is none.
static const char *field(const struct buffer *status, const char *label)
{
    const char *found = strstr(buffer_text(status), label);
    return found ? found + strlen(label) : "";
}

static unsigned long number(const char *text, size_t index)
{
    unsigned long value = 0;
    for (size_t i = 0; i <= index && *text == '\t'; i++)
        value = strtoul(text, (char **)&text, 10);
    return value;
}

struct task_status procfs_status(pid_t tid)
{
    struct task_status status = {0};
    struct buffer text = {0};
    if (procfs_read(tid, "status", &text)) {
        const char *name = field(&text, "Name:\t"), *features = field(&text, "_Thread_features:");
        snprintf(status.name, sizeof status.name, "%.*s", (int)strcspn(name, "\n"), name);
        status.state = *field(&text, "\nState:\t");
        status.tgid = (pid_t)number(field(&text, "\nTgid:"), 0);
        status.parent = (pid_t)number(field(&text, "\nPPid:"), 0);
        status.tracer = (pid_t)number(field(&text, "\nTracerPid:"), 0);
        status.inner_id = (pid_t)number(field(&text, "\nNSpid:"), SIZE_MAX);
        status.inner_id = status.inner_id ? status.inner_id : tid;
        for (size_t i = 0; i < COUNT_OF(status.uids); i++) {
            status.uids[i] = (uid_t)number(field(&text, "\nUid:"), i);
            status.gids[i] = (gid_t)number(field(&text, "\nGid:"), i);
        }
        uint64_t blocked = strtoull(field(&text, "\nSigBlk:"), NULL, 16);
        status.due_signals = strtoull(field(&text, "\nSigPnd:"), NULL, 16) & ~blocked;
        status.shared_signals = strtoull(field(&text, "\nShdPnd:"), NULL, 16) & ~blocked;
        status.caught_signals = strtoull(field(&text, "\nSigCgt:"), NULL, 16);
        status.seccomp = (unsigned)number(field(&text, "\nSeccomp:"), 0);
        status.filter_count = (unsigned)number(field(&text, "\nSeccomp_filters:"), 0);
        status.is_kernel_thread =
            !*field(&text, "\nVmSize:") && (status.tgid == 2 || status.parent == 2);
        status.has_shadow_stack = memmem(features, strcspn(features, "\n"), "shstk", 5);
    }
    buffer_free(&text);
    return status;
}

uint64_t procfs_age_ns(pid_t pid)
{
    enum {
        SPACES_BEFORE_START = 20
    };
    struct buffer line = {0};
    struct timespec now;
    const char *start = procfs_read(pid, "stat", &line) ? strrchr(buffer_text(&line), ')') : NULL;
    for (int i = 0; start && i < SPACES_BEFORE_START; i++)
        start = strchr(start + 1, ' ');
    uint64_t start_ns =
        start ? strtoull(start, NULL, 10) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
    buffer_free(&line);
    clock_gettime(CLOCK_BOOTTIME, &now);
    return timespec_ns(now) - start_ns;
}

struct pid_list procfs_list(const char *directory)
{
    struct pid_list ids = {0};
    DIR *stream = opendir(directory);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            array_push(&ids, id);
    }
    if (stream)
        closedir(stream);
    return ids;
}

struct pid_list procfs_threads(pid_t pid)
{
    return procfs_list(procfs_path(pid, "task").text);
}

static bool is_live(pid_t tid)
{
    char state = procfs_status(tid).state;
    return state && state != 'Z' && state != 'X';
}

pid_t procfs_live_thread(pid_t pid)
{
    if (is_live(pid))
        return pid;
    struct pid_list threads = procfs_threads(pid);
    pid_t found = 0;
    for (size_t i = 0; i < threads.count && !found; i++)
        found = is_live(threads.items[i]) ? threads.items[i] : 0;
    array_free(&threads);
    return found;
}

pid_t procfs_find_thread(pid_t pid, pid_t inner_id)
{
    struct pid_list threads = procfs_threads(pid);
    pid_t found = 0;
    for (size_t i = threads.count; i-- && !found;)
        found = procfs_status(threads.items[i]).inner_id == inner_id ? threads.items[i] : 0;
    array_free(&threads);
    return found;
}

static bool is_whole(ssize_t done, size_t size)
{
    if (done >= 0)
        errno = EFAULT;
    return done == (ssize_t)size;
}

bool remote_read(pid_t tid, uint64_t address, void *ret, size_t size)
{
    struct iovec here = {ret, size}, there = {(void *)address, size};
    return is_whole(process_vm_readv(tid, &here, 1, &there, 1, 0), size);
}

bool remote_write(pid_t tid, uint64_t address, const void *data, size_t size)
{
    struct iovec here = {(void *)data, size}, there = {(void *)address, size};
    return is_whole(process_vm_writev(tid, &here, 1, &there, 1, 0), size);
}

uint64_t remote_word(pid_t tid, uint64_t address)
{
    uint64_t word;
    return remote_read(tid, address, &word, sizeof word) ? word : 0;
}

void remote_text(pid_t tid, uint64_t address, char *ret, size_t size)
{
    memset(ret, 0, size);
    remote_read(tid, address, ret, size - 1);
}

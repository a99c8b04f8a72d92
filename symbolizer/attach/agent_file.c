#include "attach/agent_file.h"

#include "attach/procfs.h"
#include "base/clock.h"
#include "base/file.h"
#include "config/attach.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

// The debug information behind them is most of the file.
static bool read_segments(const char *path, struct buffer *ret, struct error *why)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    size_t size = 0;
    if (!file_read_whole(path, SIZE_MAX, ret, why))
        return false;
    if (ret->size < sizeof header)
        return error_set(why, "%s is not a library", path);
    memcpy(&header, ret->data, sizeof header);
    for (size_t at = header.e_phoff, i = 0; i < header.e_phnum && at <= ret->size - sizeof segment;
         i++, at += sizeof segment) {
        memcpy(&segment, ret->data + at, sizeof segment);
        size =
            segment.p_offset + segment.p_filesz > size ? segment.p_offset + segment.p_filesz : size;
    }
    buffer_truncate(ret, size < ret->size ? size : ret->size);
    return true;
}

static bool is_same_there(int root, const char *path)
{
    struct stat here, there;
    return stat(path, &here) == 0 && fstatat(root, path + 1, &there, 0) == 0 &&
           here.st_dev == there.st_dev && here.st_ino == there.st_ino;
}

// Writing more than its limit allows would raise a signal.
static bool can_load_from_memory(int root, pid_t tid, size_t size)
{
    struct stat link;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    prlimit(tid, RLIMIT_FSIZE, NULL, &limit);
    return fstatat(root, "proc/self", &link, AT_SYMLINK_NOFOLLOW) == 0 && limit.rlim_cur >= size;
}

// A link there could lead out of that root.
static bool copy_into(struct agent_file *file, int root, const char *place)
{
    struct statvfs mount;
    int directory = openat(root, place, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    snprintf(file->name, sizeof file->name, "libsampler-%lx.so", (unsigned long)realtime_now_ns());
    int fd = directory < 0 || fstatvfs(directory, &mount) != 0 || mount.f_flag & ST_NOEXEC
                 ? -1
                 : openat(directory, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    bool is_copied = fd >= 0 && file_write_all(fd, file->content.data, file->content.size) &&
                     fchmod(fd, 0444) == 0;
    if (fd >= 0)
        close(fd);
    if (is_copied) {
        file->directory = directory;
        free(file->path);
        file->path = mem_printf("/%s" ATTACH_PATH_MARK "%s", place, file->name);
        return true;
    }
    if (fd >= 0)
        unlinkat(directory, file->name, 0);
    if (directory >= 0)
        close(directory);
    return false;
}

bool agent_file_offer(struct agent_file *ret, const char *agent, pid_t tid, struct error *why)
{
    *ret = (struct agent_file){.directory = -1};
    if (!read_segments(agent, &ret->content, why))
        return false;
    int root = open(procfs_path(tid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *name = path_base_name(agent);
    if (is_same_there(root, agent))
        ret->path = mem_printf("%.*s" ATTACH_PATH_MARK "%s", (int)(name - agent - 1), agent, name);
    if (!can_load_from_memory(root, tid, ret->content.size)) {
        if (!ret->path && !copy_into(ret, root, "tmp"))
            copy_into(ret, root, ".");
        buffer_free(&ret->content);
    }
    if (root >= 0)
        close(root);
    return ret->path || ret->content.size ||
           error_set(why, "it cannot reach the agent's file, has no /proc to load it through, and "
                          "no copy can be put under its root; mount /proc there");
}

void agent_file_close(struct agent_file *file)
{
    if (file->directory >= 0) {
        unlinkat(file->directory, file->name, 0);
        close(file->directory);
    }
    free(file->path);
    buffer_free(&file->content);
}

#include "attach/holdings.h"

#include "attach/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns its path, or NULL if it cannot be had or is held already. `place` tells equal files
// apart.
static const char *hold(struct holdings *holdings, const char *path, uint64_t place)
{
    struct stat status;
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) != 0 ||
        (*map_at(&holdings->held, status.st_ino ^ place << 32, (uint32_t)status.st_dev))++) {
        close(fd);
        return NULL;
    }
    array_push(&holdings->fds, fd);
    return arena_printf(&holdings->arena, "/proc/self/fd/%d", fd);
}

static ino_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

// Without its namespace, a root would lose what is mounted under it.
static void hold_root(struct holdings *holdings, pid_t tid)
{
    ino_t mounts = inode_of(procfs_path(tid, "ns/mnt").text);
    if (mounts == inode_of("/proc/self/ns/mnt") &&
        inode_of(procfs_path(tid, "root").text) == inode_of("/"))
        return;
    const char *root = hold(holdings, procfs_path(tid, "root").text, mounts);
    if (!root)
        return;
    array_push(&holdings->roots, root);
    hold(holdings, procfs_path(tid, "ns/mnt").text, 0);
}

// Only root may open a mapping, but anyone the program.
static void hold_deleted(struct holdings *holdings, pid_t tid)
{
    struct buffer maps = {0};
    procfs_read(tid, "maps", &maps);
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
        char name[64], *end;
        if (!text_ends_with(line, " (deleted)") || !strstr(line, " r-xp "))
            continue;
        unsigned long start = strtoul(line, &end, 16);
        snprintf(name, sizeof name, "map_files/%lx-%lx", start, strtoul(end + 1, NULL, 16));
        const char *binary = hold(holdings, procfs_path(tid, name).text, 0);
        binary = binary ? binary : hold(holdings, procfs_path(tid, "exe").text, 0);
        if (binary)
            array_push(&holdings->binaries, binary);
    }
    buffer_free(&maps);
}

void holdings_add(struct holdings *holdings, pid_t pid)
{
    pid_t tid = procfs_live_thread(pid);
    hold_root(holdings, tid);
    hold_deleted(holdings, tid);
}

void holdings_free(struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->fds.count; i++)
        close(holdings->fds.items[i]);
    array_free(&holdings->fds);
    array_free(&holdings->roots);
    array_free(&holdings->binaries);
    map_free(&holdings->held);
    arena_free(&holdings->arena);
}

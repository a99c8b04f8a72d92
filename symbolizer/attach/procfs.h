// What /proc tells of another process, and its memory. Any thread's id stands for its process.
#ifndef ATTACH_PROCFS_H
#define ATTACH_PROCFS_H

#include "base/array.h"
#include "base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

struct pid_list {
    pid_t *items;
    size_t count, capacity;
};

struct task_status {
    char name[16];
    char state; // 0 if the task is gone
    pid_t tgid, parent, tracer;
    pid_t inner_id; // in its own pid namespace
    uid_t uids[3];
    gid_t gids[3];
    uint64_t due_signals;    // pending for this very thread, and not blocked
    uint64_t shared_signals; // the same for its process
    uint64_t caught_signals;
    unsigned seccomp, filter_count;
    bool is_kernel_thread, has_shadow_stack;
};

// Returned by value: open(procfs_path(pid, "maps").text, ...).
struct procfs_path {
    char text[96];
};

struct procfs_path procfs_path(pid_t id, const char *name);
// Replaces the content of `ret`. False and errno on failure.
bool procfs_read(pid_t id, const char *name, struct buffer *ret);
struct task_status procfs_status(pid_t tid);
// Errs on the long side.
uint64_t procfs_age_ns(pid_t pid);
// The entries of the directory that are numbers; to be freed with array_free().
struct pid_list procfs_list(const char *directory);
struct pid_list procfs_threads(pid_t pid);
// One that has not ended, which the first thread may have; 0 if there is none.
pid_t procfs_live_thread(pid_t pid);
// The thread with that id in its own namespace, or 0.
pid_t procfs_find_thread(pid_t pid, pid_t inner_id);

// False and errno unless all of it is done.
bool remote_read(pid_t tid, uint64_t address, void *ret, size_t size);
bool remote_write(pid_t tid, uint64_t address, const void *data, size_t size);
// 0 where it cannot be read.
uint64_t remote_word(pid_t tid, uint64_t address);
// As much as can be read and fits.
void remote_text(pid_t tid, uint64_t address, char *ret, size_t size);

#endif

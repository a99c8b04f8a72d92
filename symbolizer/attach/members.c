#include "attach/members.h"

#include "attach/permission.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static bool is_member(const struct members *members, pid_t pid)
{
    for (size_t i = 0; i < members->list.count; i++)
        if (members->list.items[i].pid == pid)
            return true;
    return false;
}

static struct member *add(struct members *members, pid_t pid)
{
    struct member member = {.pid = pid,
                            .directory =
                                open(procfs_path(pid, "").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                            .line = {.up = -1, .down = -1}};
    array_push(&members->list, member);
    struct member *added = &members->list.items[members->list.count - 1];
    member_relabel(added);
    return added;
}

void member_relabel(struct member *member)
{
    struct task_status status = procfs_status(member->pid);
    if (status.state)
        snprintf(member->label, sizeof member->label, "%s (%d)", status.name, member->pid);
    else if (!*member->label)
        snprintf(member->label, sizeof member->label, "%d", member->pid);
}

bool members_add_named(struct members *members, pid_t pid, struct error *err)
{
    struct error why;
    pid_t process = procfs_status(pid).tgid;
    if (is_member(members, process))
        return true;
    struct member *member = add(members, process ? process : pid);
    member->is_named = member->was_running = true;
    if (member->pid == getpid())
        error_set(&why, "that is this sampler itself");
    else if (flock(member->directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        error_set(&why, "another sampler is recording it; wait for that to end");
    else if (permission_check(member->pid, &why))
        return true;
    return error_set(err, "cannot attach to %s: %s", member->label, why.message);
}

// A child may be listed before its parent. `sampler` may be a child of the shell that it is given.
static void add_descendants(struct members *members, bool was_running, uint64_t due_ns)
{
    for (size_t known = 0; known != members->list.count;) {
        known = members->list.count;
        for (size_t i = 0; i < members->births.news.count; i++) {
            struct birth birth = members->births.news.items[i];
            if (birth.pid == getpid() || !is_member(members, birth.parent) ||
                is_member(members, birth.pid))
                continue;
            struct member *member = add(members, birth.pid);
            member->was_running = was_running;
            member->due_ns = due_ns;
        }
    }
}

size_t members_see_children(struct members *members, bool takes_them)
{
    size_t named = members->list.count, left_out = 0;
    births_look(&members->births);
    add_descendants(members, true, 0);
    while (!takes_them && members->list.count > named) {
        const struct member *last = &members->list.items[--members->list.count];
        left_out += member_is_alive(last);
        close(last->directory);
    }
    return left_out;
}

void members_follow(struct members *members, uint64_t due_ns)
{
    births_look(&members->births);
    add_descendants(members, false, due_ns);
}

bool member_is_alive(const struct member *member)
{
    return faccessat(member->directory, "status", F_OK, 0) == 0 && procfs_live_thread(member->pid);
}

void members_drop_ended(struct members *members)
{
    size_t kept = 0;
    for (size_t i = 0; i < members->list.count; i++) {
        struct member *member = &members->list.items[i];
        bool is_busy = member->state == MEMBER_LOADING || member->state == MEMBER_RECORDED;
        if (is_busy || member_is_alive(member))
            members->list.items[kept++] = *member;
        else
            close(member->directory);
    }
    members->list.count = kept;
}

void members_free(struct members *members)
{
    for (size_t i = 0; i < members->list.count; i++)
        close(members->list.items[i].directory);
    array_free(&members->list);
    births_free(&members->births);
}

#include "signals/ring_files.h"

#include "os/descriptors.h"
#include "os/directory.h"
#include "os/syscall.h"
#include "os/text.h"

struct search {
    const char *kind;
    char folder[48];
    long fd;
    unsigned count;
};

static bool leads_to(const char *path, const char *kind)
{
    char target[32] = "";
    const char *text = target;
    return sys(readlinkat, AT_FDCWD, path, target, sizeof target - 1) > 0 && text_skip(&text, kind);
}

bool ring_files_is_open_as(long fd, const char *kind)
{
    char path[48];
    text_format(path, sizeof path, "/proc/thread-self/fd/%d", (int)fd);
    return leads_to(path, kind);
}

static void consider(const char *name, void *argument)
{
    struct search *search = argument;
    char path[64];
    text_format(path, sizeof path, "%s/%s", search->folder, name);
    if (leads_to(path, search->kind)) {
        search->fd = (long)text_number(&name, 10);
        search->count++;
    }
}

static void look(void *argument)
{
    struct search *search = argument;
    directory_visit(search->folder, consider, search);
}

// The thread that looks may have a table of its own, so the caller's is named outright.
long ring_files_find_only(const char *kind)
{
    struct search search = {.kind = kind};
    char self[32] = "";
    if (sys(readlinkat, AT_FDCWD, "/proc/thread-self", self, sizeof self - 1) <= 0)
        return -1;
    text_format(search.folder, sizeof search.folder, "/proc/%s/fd", self);
    return descriptors_run_unseen(look, &search) && search.count == 1 ? search.fd : -1;
}

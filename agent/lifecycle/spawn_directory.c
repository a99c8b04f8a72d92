#include "lifecycle/spawn_directory.h"

#include "os/readable.h"
#include "os/text.h"

#include <string.h>

// glibc has no call that reads the actions back. This has been their layout since it gained those
// that change directory, in 2.29, and test_children.py holds the installed glibc to it.
enum action_kind {
    ACTION_DUP2 = 1,
    ACTION_OPEN,
    ACTION_CHDIR,
    ACTION_FCHDIR,
};

struct action {
    int kind;
    union {
        struct {
            int from, to;
        } dup2;
        struct {
            int fd;
            const char *path;
            int flags;
            unsigned mode;
        } open;
        const char *chdir;
        int fchdir;
    };
};

struct path {
    char *text;
    size_t size;
};

static void directory_before(const struct action *first, const struct action *end, struct path ret);

// Where `name` leads, from the directory that holds before the action `end`.
static void follow(const struct action *first, const struct action *end, const char *name,
                   struct path ret)
{
    ret.text[0] = '\0';
    if (!is_readable_text(&(struct readable_pages){0}, name))
        return;
    if (name[0] != '/')
        directory_before(first, end, ret);
    size_t used = strlen(ret.text);
    text_format(ret.text + used, ret.size - used, "%s%s", used ? "/" : "", name);
}

static void descriptor_before(const struct action *first, const struct action *end, int fd,
                              struct path ret)
{
    while (end-- > first) {
        if (end->kind == ACTION_DUP2 && end->dup2.to == fd) {
            fd = end->dup2.from;
        } else if (end->kind == ACTION_OPEN && end->open.fd == fd) {
            follow(first, end, end->open.path, ret);
            return;
        }
    }
    text_format(ret.text, ret.size, "/proc/self/fd/%d", fd);
}

static void directory_before(const struct action *first, const struct action *end, struct path ret)
{
    while (end > first && end[-1].kind != ACTION_CHDIR && end[-1].kind != ACTION_FCHDIR)
        end--;
    if (end-- == first)
        return;
    if (end->kind == ACTION_CHDIR)
        follow(first, end, end->chdir, ret);
    else
        descriptor_before(first, end, end->fchdir, ret);
}

void spawn_directory(const posix_spawn_file_actions_t *actions, char *ret, size_t size)
{
    // Each change of directory is one level of recursion, on a stack of fixed size.
    enum {
        MAX_CHANGES = 16
    };
    ret[0] = '\0';
    if (!actions || actions->__used <= 0)
        return;
    const struct action *first = (const struct action *)actions->__actions;
    const struct action *end = first + actions->__used;
    unsigned changes = 0;
    for (const struct action *action = first; action < end; action++)
        changes += action->kind == ACTION_CHDIR || action->kind == ACTION_FCHDIR;
    if (changes <= MAX_CHANGES)
        directory_before(first, end, (struct path){ret, size});
}

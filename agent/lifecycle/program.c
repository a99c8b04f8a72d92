#include "lifecycle/program.h"

#include "lifecycle/spawn_directory.h"
#include "lifecycle/variables.h"
#include "os/descriptors.h"
#include "os/syscall.h"
#include "os/text.h"

#include <link.h>
#include <paths.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd/"
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

// The kernel's limits.
enum {
    SCRIPT_LINE_SIZE = 256,
    MAX_INTERPRETERS = 5,
};

static enum program_fate examine_path(struct program *program, const char *path, unsigned depth);

const char *program_resolve(struct program *program, const char *path, size_t length)
{
    const char *directory = path[0] == '/' ? "" : program->directory;
    if (!text_format(program->scratch, PATH_MAX, "%s%s%.*s", directory, *directory ? "/" : "",
                     (int)length, path))
        program->scratch[0] = '\0';
    return program->scratch;
}

static bool is_executable(const char *path, struct stat *ret)
{
    return sys_stat(path, 0, ret) == 0 && S_ISREG(ret->st_mode) &&
           sys(faccessat, AT_FDCWD, path, X_OK) != -EACCES;
}

// If a FIFO has just taken the file's place, or somebody holds a lease on it, this does not wait.
static bool open_window(struct program *program, const char *path)
{
    program->window.fd = sys_open(path, O_RDONLY | O_NONBLOCK);
    program->lacks_descriptor |= program->window.fd == -EMFILE;
    if (program->window.fd >= 0)
        file_window_move(&program->window, 0);
    return program->window.fd >= 0;
}

// Then the loader ignores LD_PRELOAD.
static bool is_privileged(const char *path, const struct stat *status)
{
    uid_t user = 0, effective_user = 0, saved_user;
    gid_t group = 0, effective_group = 0, saved_group;
    struct statfs filesystem = {0};
    sys(getresuid, &user, &effective_user, &saved_user);
    sys(getresgid, &group, &effective_group, &saved_group);
    bool sets_user = status->st_mode & S_ISUID;
    bool sets_group = status->st_mode & S_ISGID && status->st_mode & S_IXGRP;
    bool has_capabilities = user && sys(getxattr, path, "security.capability", NULL, 0) > 0;
    if ((sets_user || sets_group || has_capabilities) && sys(prctl, PR_GET_NO_NEW_PRIVS) != 1 &&
        (sys(statfs, path, &filesystem) < 0 || !(filesystem.f_flags & ST_NOSUID))) {
        effective_user = sets_user ? status->st_uid : effective_user;
        effective_group = sets_group ? status->st_gid : effective_group;
        if (has_capabilities)
            return true;
    }
    return effective_user != user || effective_group != group;
}

static bool is_own_loader(const char *path)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_addr != _r_debug.r_ldbase)
        map = map->l_next;
    return map && strcmp(map->l_name, path) == 0;
}

static enum program_fate examine_loader(struct program *program)
{
    struct stat status;
    if (is_own_loader(program->loader))
        return PROGRAM_RUNS;
    const char *path = program_resolve(program, program->loader, sizeof program->loader);
    if (!is_executable(path, &status))
        return PROGRAM_IS_MISSING;
    if (!open_window(program, path))
        return PROGRAM_RUNS;
    if (linkage_of(&program->window, program->loader, sizeof program->loader) !=
        LINKAGE_GLIBC_LOADER)
        program->obstacle = OBSTACLE_FOREIGN;
    sys(close, program->window.fd);
    return PROGRAM_RUNS;
}

static bool read_interpreter(const struct file_window *window, char ret[SCRIPT_LINE_SIZE])
{
    const char *next = window->bytes, *end = next + window->size;
    if (window->offset || window->size < 2 || !text_skip(&next, "#!"))
        return false;
    end = window->size < SCRIPT_LINE_SIZE ? end : window->bytes + SCRIPT_LINE_SIZE;
    while (next < end && (*next == ' ' || *next == '\t'))
        next++;
    size_t length = 0;
    for (; next < end && *next && *next != ' ' && *next != '\t' && *next != '\n'; next++)
        ret[length++] = *next;
    ret[length] = '\0';
    return length > 0;
}

static enum program_fate examine_interpreter(struct program *program, const char *name,
                                             unsigned depth)
{
    if (depth > MAX_INTERPRETERS)
        return PROGRAM_IS_MISSING;
    return examine_path(program, program_resolve(program, name, SCRIPT_LINE_SIZE), depth);
}

// `path` may lie in `scratch`, so all that needs it comes before the loader or an interpreter.
static enum program_fate examine_contents(struct program *program, const char *path,
                                          const struct stat *status, unsigned depth, bool closes)
{
    char interpreter[SCRIPT_LINE_SIZE];
    bool is_script = read_interpreter(&program->window, interpreter);
    enum linkage linkage = linkage_of(&program->window, program->loader, sizeof program->loader);
    if (closes)
        sys(close, program->window.fd);
    if (is_script) {
        enum program_fate fate = examine_interpreter(program, interpreter, depth + 1);
        if (program->obstacle && !program->blames_interpreter)
            text_format(program->path, PATH_MAX, "%s",
                        program_resolve(program, interpreter, sizeof interpreter));
        program->blames_interpreter = program->obstacle;
        return fate;
    }
    if (linkage == LINKAGE_NOT_A_PROGRAM)
        return PROGRAM_HAS_UNKNOWN_FORMAT;
    if (linkage == LINKAGE_OTHER_CPU || linkage == LINKAGE_OTHER_LOADER)
        program->obstacle = OBSTACLE_FOREIGN;
    else if (linkage == LINKAGE_STATIC || linkage == LINKAGE_WITHOUT_LIBC)
        program->obstacle = OBSTACLE_STATIC;
    else if (is_privileged(path, status))
        program->obstacle = OBSTACLE_PRIVILEGED;
    return program->loader[0] ? examine_loader(program) : PROGRAM_RUNS;
}

static enum program_fate examine_path(struct program *program, const char *path, unsigned depth)
{
    struct stat status;
    program->obstacle = 0;
    program->blames_interpreter = false;
    if (!is_executable(path, &status))
        return PROGRAM_IS_MISSING;
    if (open_window(program, path))
        return examine_contents(program, path, &status, depth, true);
    // A setuid program is often unreadable.
    program->obstacle = is_privileged(path, &status) ? OBSTACLE_PRIVILEGED : 0;
    return PROGRAM_RUNS;
}

// Tries `name` in the directory that the first `length` characters of `place` give.
static enum program_fate examine_in(struct program *program, const char *place, size_t length,
                                    const char *name)
{
    const char *directory = program_resolve(program, length ? place : name, length);
    size_t size = strlen(directory);
    bool needs_slash = size && *name && directory[size - 1] != '/';
    if (!text_format(program->path, PATH_MAX, "%s%s%s", directory, needs_slash ? "/" : "", name))
        return PROGRAM_IS_MISSING;
    return examine_path(program, program->path, 0);
}

// libc goes by the caller's PATH, not by the one that it hands on.
static enum program_fate search(struct program *program, const char *name)
{
    const char *list = variable_value("PATH");
    list = list ? list : DEFAULT_SEARCH_PATH;
    do {
        size_t length = 0;
        while (list[length] && list[length] != ':')
            length++;
        enum program_fate fate = examine_in(program, list, length, name);
        if (fate != PROGRAM_IS_MISSING)
            return fate;
        list += length;
    } while (*list++);
    return PROGRAM_IS_MISSING;
}

// Through /proc, which also serves an O_PATH descriptor, and a thread without the host's table.
static enum program_fate examine_at(struct program *program, int fd, const char *name)
{
    char place[32];
    struct stat status;
    text_format(place, sizeof place, DESCRIPTORS "%d", fd);
    enum program_fate fate = examine_in(program, place, strlen(place), name);
    if (fate != PROGRAM_IS_MISSING || *name || descriptors_are_private() ||
        sys_fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !(status.st_mode & 0111))
        return fate;
    program->window.fd = fd;
    file_window_move(&program->window, 0);
    return examine_contents(program, program->path, &status, 0, false);
}

static bool has_slash(const char *text)
{
    while (*text && *text != '/')
        text++;
    return *text;
}

void program_examine(const struct launch_request *request, struct program *ret)
{
    const char *path = request->path;
    ret->lacks_descriptor = ret->blames_interpreter = false;
    ret->obstacle = 0;
    spawn_directory(request->actions, ret->directory, PATH_MAX);
    if (request->directory != AT_FDCWD && path[0] != '/')
        ret->fate = examine_at(ret, request->directory, path);
    else if (request->searches && !has_slash(path))
        ret->fate = search(ret, path);
    else
        ret->fate = examine_in(ret, "", 0, path);

    if (ret->fate == PROGRAM_HAS_UNKNOWN_FORMAT && request->falls_back_to_shell) {
        ret->fate = examine_path(ret, _PATH_BSHELL, 1);
        if (ret->obstacle)
            text_format(ret->path, PATH_MAX, _PATH_BSHELL);
    }
}

const char *program_full_path(struct program *program)
{
    const char *rest = program->path;
    char *full = program->scratch, link[32];
    long length = 0;
    if (text_skip(&rest, DESCRIPTORS)) {
        text_format(link, sizeof link, DESCRIPTORS "%lu", text_number(&rest, 10));
        length = sys(readlinkat, AT_FDCWD, link, full, PATH_MAX - 1);
    } else if (rest[0] != '/') {
        length = sys(getcwd, full, PATH_MAX) - 1;
    }
    if (length <= 0)
        return program->path;
    while (text_skip(&rest, "/") || text_skip(&rest, "./"))
        continue;
    bool fits = text_format(full + length, PATH_MAX - (size_t)length, "%s%s",
                            *rest && length > 1 ? "/" : "", rest);
    return fits ? full : program->path;
}

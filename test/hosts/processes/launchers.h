// Every way to start a program. Each gives it the one argument "argument".
#ifndef LAUNCHERS_H
#define LAUNCHERS_H

#include "host.h"

#include <sched.h>
#include <sys/syscall.h>

static const char *const exec_ways[] = {
    "execl",   "execle",  "execlp",   "execv",         "execve",         "execvp",
    "execvpe", "fexecve", "execveat", "execveat_path", "syscall_execve", "syscall_execveat",
};
static const char *const fork_ways[] = {"fork", "vfork", "raw_fork", "clone_vm"};
static const char *const spawn_ways[] = {"posix_spawn", "posix_spawnp", "spawn_chdir",
                                         "spawn_fchdir", "spawn_open_fchdir"};

struct target {
    const char *way;
    char *argv[3];
    char directory[PATH_MAX], path[PATH_MAX];
    const char *name;
};

// Also puts the program's directory last on the PATH. `path` has a slash.
static inline struct target *target_of(const char *path)
{
    struct target *target = calloc(1, sizeof *target);
    char *search;
    MUST(target != NULL);
    snprintf(target->path, PATH_MAX, "%s", path);
    target->name = strrchr(target->path, '/') + 1;
    snprintf(target->directory, PATH_MAX, "%.*s", (int)(target->name - target->path - 1), path);
    target->argv[0] = target->path;
    target->argv[1] = "argument";
    MUST(asprintf(&search, "/nonexistent:/etc/passwd:%s", target->directory) > 0);
    MUST(setenv("PATH", search, 1) == 0);
    free(search);
    return target;
}

static inline bool is_way(const struct target *target, const char *way)
{
    return strcmp(target->way, way) == 0;
}

// Returns 126 if the exec fails.
static inline int exec_target(void *argument)
{
    const struct target *t = argument;
    if (is_way(t, "execl"))
        execl(t->path, t->path, t->argv[1], NULL);
    if (is_way(t, "execle"))
        execle(t->path, t->path, t->argv[1], NULL, environ);
    if (is_way(t, "execlp"))
        execlp(t->name, t->path, t->argv[1], NULL);
    if (is_way(t, "execv"))
        execv(t->path, t->argv);
    if (is_way(t, "execve"))
        execve(t->path, t->argv, environ);
    if (is_way(t, "execvp"))
        execvp(t->name, t->argv);
    if (is_way(t, "execvpe"))
        execvpe(t->name, t->argv, environ);
    if (is_way(t, "fexecve"))
        fexecve(open(t->path, O_RDONLY), t->argv, environ);
    if (is_way(t, "execveat"))
        execveat(open(t->directory, O_PATH), t->name, t->argv, environ, 0);
    if (is_way(t, "execveat_path"))
        execveat(open(t->path, O_PATH), "", t->argv, environ, AT_EMPTY_PATH);
    if (is_way(t, "syscall_execve"))
        syscall(SYS_execve, t->path, t->argv, environ);
    if (is_way(t, "syscall_execveat"))
        syscall(SYS_execveat, AT_FDCWD, t->path, t->argv, environ, 0);
    return 126;
}

static inline pid_t fork_target(const char *way, struct target *target)
{
    static _Alignas(16) char stack[16 * 1024];
    pid_t child;
    if (strcmp(way, "clone_vm") == 0)
        return clone(exec_target, stack + sizeof stack, CLONE_VM | SIGCHLD, target);
    if (strcmp(way, "vfork") == 0)
        child = vfork();
    else
        child = strcmp(way, "fork") == 0 ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        _exit(exec_target(target));
    return child;
}

// Returns -1 if it fails.
static inline pid_t spawn_target(const struct target *t)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int directory = open(t->directory, O_PATH | O_CLOEXEC);
    MUST(directory >= 0 && posix_spawn_file_actions_init(&actions) == 0);
    if (is_way(t, "spawn_chdir"))
        MUST(posix_spawn_file_actions_addchdir_np(&actions, t->directory) == 0 &&
             posix_spawn_file_actions_addchdir_np(&actions, ".") == 0);
    if (is_way(t, "spawn_fchdir"))
        MUST(posix_spawn_file_actions_adddup2(&actions, directory, 20) == 0);
    if (is_way(t, "spawn_open_fchdir"))
        MUST(posix_spawn_file_actions_addopen(&actions, 20, t->directory, O_RDONLY, 0) == 0);
    if (strstr(t->way, "fchdir"))
        MUST(posix_spawn_file_actions_addfchdir_np(&actions, 20) == 0);
    const char *path = is_way(t, "posix_spawn") ? t->path : t->name;
    int error = (is_way(t, "posix_spawnp") ? posix_spawnp : posix_spawn)(&child, path, &actions,
                                                                         NULL, t->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(directory);
    return error ? -1 : child;
}

// Returns the wait status.
static inline int run_in_shell(const struct target *target)
{
    char command[PATH_MAX + 32];
    snprintf(command, sizeof command, "'%s' argument", target->path);
    if (is_way(target, "system"))
        return system(command);
    FILE *stream = popen(command, "w");
    MUST(stream != NULL);
    return pclose(stream);
}

#endif

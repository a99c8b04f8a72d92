// Follows fork, exec and exit. Plain fork() is also caught by an atfork handler, and posix_spawn()
// and vfork() need nothing: their children start afresh when they exec.
#include "interpose/wrapper.h"
#include "lifecycle/inherited_filter.h"
#include "lifecycle/lifecycle.h"

#include <alloca.h>
#include <pty.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

// A thread can be started only after all the host's atfork handlers have run.
static int finish_fork(int result)
{
    if (result == 0)
        lifecycle_resume_own_thread();
    return result;
}

EXPORT pid_t fork(void)
{
    return finish_fork(NEXT(fork)());
}

// The parent leaves inside libc, where no wrapper sees it.
EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    lifecycle_announce_end(END_IMMEDIATE_EXIT, 0);
    return finish_fork(NEXT(daemon)(keep_directory, keep_descriptors));
}

EXPORT int forkpty(int *master, char *name, const struct termios *settings,
                   const struct winsize *size)
{
    return finish_fork(NEXT(forkpty)(master, name, settings, size));
}

EXPORT pid_t _Fork(void)
{
    pid_t child = NEXT(_Fork)();
    if (child == 0)
        lifecycle_after_fork();
    return child;
}

struct clone_start {
    int (*function)(void *);
    void *argument;
};

static int run_cloned(void *argument)
{
    struct clone_start start = *(struct clone_start *)argument;
    lifecycle_after_fork();
    int status = start.function(start.argument);
    lifecycle_end(END_IMMEDIATE_EXIT, status);
    return status;
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    struct clone_start start = {function, argument};
    if (function && lifecycle_before_clone((unsigned)flags))
        return NEXT(clone)(run_cloned, stack, flags, &start, parent_tid, tls, child_tid);
    return NEXT(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
}

EXPORT void _exit(int status)
{
    lifecycle_end(END_IMMEDIATE_EXIT, status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

#define WRAP_EXEC(name, parameters, arguments) \
    EXPORT int name parameters                 \
    {                                          \
        lifecycle_announce_end(END_EXEC, 0);   \
        return NEXT(name) arguments;           \
    }

// clang-format off
WRAP_EXEC(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, WITH_INHERITED_FILTER(envp)))
WRAP_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), (file, argv, WITH_INHERITED_FILTER(envp)))
WRAP_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, WITH_INHERITED_FILTER(envp)))
WRAP_EXEC(execv, (const char *path, char *const argv[]), (path, argv))
WRAP_EXEC(execvp, (const char *file, char *const argv[]), (file, argv))
WRAP_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
          (fd, path, argv, WITH_INHERITED_FILTER(envp), flags))
// clang-format on

enum list_form {
    BY_PATH,
    BY_SEARCH,
    WITH_ENVIRONMENT,
};

static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    if (form == WITH_ENVIRONMENT)
        return execve(path, argv, va_arg(rest, char **));
    return form == BY_SEARCH ? execvp(path, argv) : execv(path, argv);
}

#define WRAP_EXEC_LIST(name, form)                            \
    EXPORT int name(const char *path, const char *first, ...) \
    {                                                         \
        va_list rest;                                         \
        va_start(rest, first);                                \
        int result = exec_list(form, path, first, rest);      \
        va_end(rest);                                         \
        return result;                                        \
    }

WRAP_EXEC_LIST(execl, BY_PATH)
WRAP_EXEC_LIST(execlp, BY_SEARCH)
WRAP_EXEC_LIST(execle, WITH_ENVIRONMENT)

// The exec family. Inside libc its members call each other directly, so each needs a wrapper.
#include "interpose/exec.h"

#include "interpose/wrapper.h"
#include "lifecycle/inherited_filter.h"
#include "lifecycle/launch.h"

#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ENVIRONMENT WITH_INHERITED_FILTER(launch.environment)
#define NEEDS_OWN_ENVIRONMENT (launch.changes_environment || inherited_filter_room(environ))
// `call` passes ENVIRONMENT. The other arguments are the fields of a launch_request.
#define RETURN_EXEC(call, ...)                                          \
    struct launch launch;                                               \
    launch_before_exec(&launch, &(struct launch_request){__VA_ARGS__}); \
    __typeof__(call) result = call;                                     \
    launch_after_failure(&launch);                                      \
    return result

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    RETURN_EXEC(NEXT(execve)(path, argv, ENVIRONMENT), .directory = AT_FDCWD, .path = path,
                .environment = envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    RETURN_EXEC(NEEDS_OWN_ENVIRONMENT ? NEXT(execve)(path, argv, ENVIRONMENT)
                                      : NEXT(execv)(path, argv),
                .directory = AT_FDCWD, .path = path, .environment = environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    RETURN_EXEC(NEXT(execvpe)(file, argv, ENVIRONMENT), .directory = AT_FDCWD, .path = file,
                .environment = envp, .searches = true, .falls_back_to_shell = true);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    RETURN_EXEC(NEEDS_OWN_ENVIRONMENT ? NEXT(execvpe)(file, argv, ENVIRONMENT)
                                      : NEXT(execvp)(file, argv),
                .directory = AT_FDCWD, .path = file, .environment = environ, .searches = true,
                .falls_back_to_shell = true);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    RETURN_EXEC(NEXT(fexecve)(fd, argv, ENVIRONMENT), .directory = fd, .path = "",
                .environment = envp);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    RETURN_EXEC(NEXT(execveat)(fd, path, argv, ENVIRONMENT, flags), .directory = fd, .path = path,
                .environment = envp);
}

long raw_execve(const long *a)
{
    RETURN_EXEC(NEXT(syscall)(SYS_execve, a[0], a[1], ENVIRONMENT), .directory = AT_FDCWD,
                .path = (const char *)a[0], .environment = (char *const *)a[2]);
}

long raw_execveat(const long *a)
{
    RETURN_EXEC(NEXT(syscall)(SYS_execveat, a[0], a[1], a[2], ENVIRONMENT, a[4]),
                .directory = (int)a[0], .path = (const char *)a[1],
                .environment = (char *const *)a[3]);
}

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

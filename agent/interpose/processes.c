// Follows fork and exit. Plain fork() is also caught by an atfork handler, and vfork() needs
// nothing: its child starts afresh when it execs.
#include "interpose/wrapper.h"
#include "lifecycle/ending.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/process.h"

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

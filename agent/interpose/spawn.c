// The calls whose child execs inside libc, where no wrapper sees it.
#include "interpose/wrapper.h"
#include "lifecycle/inherited_filter.h"
#include "lifecycle/launch.h"

#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WRAP_SPAWN(name, does_search)                                                            \
    EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) \
    {                                                                                            \
        struct launch launch;                                                                    \
        pid_t unasked, *child = pid ? pid : &unasked;                                            \
        launch_before_spawn(&launch, &(struct launch_request){.directory = AT_FDCWD,             \
                                                              .path = path,                      \
                                                              .environment = envp,               \
                                                              .actions = actions,                \
                                                              .searches = (does_search)});       \
        int error = NEXT(name)(child, path, actions, attributes, argv,                           \
                               WITH_INHERITED_FILTER(launch.environment));                       \
        if (error)                                                                               \
            launch_after_failure(&launch);                                                       \
        else                                                                                     \
            launch_after_spawn(&launch, *child);                                                 \
        return error;                                                                            \
    }

WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)

// The shell sees to its own children, unless it cannot load the agent itself. It gets `environ`,
// which other threads are reading, so the agent leaves that for good, by a change of one pointer.
static void before_shell(struct launch *launch)
{
    launch_before_spawn(launch, &(struct launch_request){.directory = AT_FDCWD,
                                                         .path = _PATH_BSHELL,
                                                         .environment = environ});
    if (launch->changes_environment)
        NEXT(setenv)("LD_PRELOAD", launch_preload_list(launch), true);
}

// The launch is noted first, since the command may never end.
__attribute__((noinline)) static void announce_shell(void)
{
    struct launch launch;
    before_shell(&launch);
    launch_after_spawn(&launch, 0);
}

EXPORT int system(const char *command)
{
    announce_shell();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    struct launch launch;
    before_shell(&launch);
    FILE *stream = NEXT(popen)(command, mode);
    if (stream)
        launch_after_spawn(&launch, 0);
    else
        launch_after_failure(&launch);
    return stream;
}

// Calls by which a host restricts itself, and before which the agent has something to do.
#include "lifecycle/confinement.h"
#include "events/helper_thread.h"
#include "events/watcher_thread.h"
#include "interpose/wrapper.h"
#include "lifecycle/own_thread.h"
#include "signals/ring_waits.h"

#include <grp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#define WRAP_CONFINING(name, parameters, arguments) \
    EXPORT int name parameters                      \
    {                                               \
        lifecycle_before_confinement();             \
        return NEXT(name) arguments;                \
    }

// libc has every thread make these calls, by the signal that the tick uses.
// It does not know the watcher, which must not keep a user or a group that the host gives up for
// good.
#define WRAP_IDENTITY(name, parameters, arguments, is_for_good) \
    EXPORT int name parameters                                  \
    {                                                           \
        if (is_for_good)                                        \
            watcher_thread_dismiss();                           \
        helper_thread_match_caller();                           \
        lifecycle_before_confinement();                         \
        ring_waits_suspend();                                   \
        int result = NEXT(name) arguments;                      \
        ring_waits_resume();                                    \
        return result;                                          \
    }

// The kernel refuses some namespaces to a process with several threads.
#define WRAP_SINGLE_THREADED(name, parameters, arguments)   \
    EXPORT int name parameters                              \
    {                                                       \
        bool had_own_thread = lifecycle_pause_own_thread(); \
        lifecycle_before_confinement();                     \
        int result = NEXT(name) arguments;                  \
        lifecycle_after_setns();                            \
        if (had_own_thread)                                 \
            lifecycle_resume_own_thread();                  \
        return result;                                      \
    }

#define WRAP_LIMIT(name, parameters, arguments, target)       \
    EXPORT int name parameters                                \
    {                                                         \
        lifecycle_before_limit(target, (int)resource, limit); \
        return NEXT(name) arguments;                          \
    }

// clang-format off
WRAP_IDENTITY(setuid, (uid_t user), (user), true)
WRAP_IDENTITY(seteuid, (uid_t user), (user), false)
WRAP_IDENTITY(setreuid, (uid_t real, uid_t effective), (real, effective), real != (uid_t)-1)
WRAP_IDENTITY(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
              saved != (uid_t)-1)
WRAP_IDENTITY(setgid, (gid_t group), (group), true)
WRAP_IDENTITY(setegid, (gid_t group), (group), false)
WRAP_IDENTITY(setregid, (gid_t real, gid_t effective), (real, effective), real != (gid_t)-1)
WRAP_IDENTITY(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
              saved != (gid_t)-1)
WRAP_IDENTITY(setgroups, (size_t count, const gid_t *groups), (count, groups), false)
WRAP_IDENTITY(initgroups, (const char *user, gid_t group), (user, group), false)

WRAP_CONFINING(chroot, (const char *path), (path))

WRAP_SINGLE_THREADED(unshare, (int flags), (flags))
WRAP_SINGLE_THREADED(setns, (int fd, int type), (fd, type))

WRAP_LIMIT(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit),
           (resource, limit), 0)
WRAP_LIMIT(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit),
           (resource, limit), 0)
WRAP_LIMIT(prlimit, (pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                     struct rlimit *old),
           (pid, resource, limit, old), pid)
WRAP_LIMIT(prlimit64, (pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                       struct rlimit64 *old),
           (pid, resource, limit, old), pid)
// clang-format on

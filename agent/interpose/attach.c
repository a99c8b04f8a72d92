#include "interpose/attach.h"

#include "interpose/patch.h"
#include "interpose/python_heap.h"
#include "interpose/rebind.h"
#include "interpose/redirect.h"
#include "interpose/signals.h"
#include "interpose/wrapper.h"
#include "lifecycle/attachment.h"
#include "os/redirections.h"

#include <string.h>

#define OWN_NAME "libsampler.so"
#define LOAD_HOOK "__gmon_start__"

// The exported wrappers that an attached agent needs. The loader has bound no call to them. It
// does without those that prepare a child or a thread of libc's own for the agent.
// clang-format off
static const char names[][24] = {
    "pthread_create", "thrd_create", "dlclose", "syscall", "_exit", "_Exit", "daemon",
    "execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
    "prctl", "setns", "unshare", "prlimit", "prlimit64", "setrlimit", "setrlimit64",
    "setuid", "seteuid", "setreuid", "setresuid", "setgid", "setegid", "setregid", "setresgid",
    "setgroups", "initgroups",
    "sigaction", "__sigaction", "signal", "bsd_signal", "sysv_signal", "__sysv_signal", "sigset",
    "sigaltstack", "__longjmp_chk",
    "sigsuspend", "__xpg_sigpause", "ppoll", "__ppoll_chk", "pselect", "epoll_pwait", "epoll_pwait2",
    "clock_nanosleep", "nanosleep", "usleep", "pause", "poll", "select", "epoll_wait", "sigwait",
    "sigwaitinfo", "sem_clockwait", "sem_timedwait", "read", "pthread_cond_clockwait",
    "clock_gettime", "gettimeofday", "timespec_get",
};
// clang-format on

enum {
    NAME_COUNT = sizeof names / sizeof *names
};

static struct link_map *own_library(void)
{
    struct link_map *library = _r_debug.r_map;
    while (library && library->l_ld != _DYNAMIC)
        library = library->l_next;
    return library;
}

bool attach_is_expected(void)
{
    struct link_map *library = own_library();
    char *mark = library ? strstr(library->l_name, ATTACH_PATH_MARK) : NULL;
    if (!mark)
        return false;
    // A debugger would open that path in its own process.
    if (strstr(mark, "/fd/"))
        memcpy(library->l_name, OWN_NAME, sizeof OWN_NAME);
    else
        memmove(mark + 1, mark + strlen(ATTACH_PATH_MARK),
                strlen(mark + strlen(ATTACH_PATH_MARK)) + 1);
    attachment_expect();
    return true;
}

// These come last, so that a function which the events wrap is theirs alone.
static void redirect_exports(void)
{
    static void *reals[NAME_COUNT];
    struct rebinding rebindings[NAME_COUNT];
    const struct link_map *agent = own_library();
    size_t count = 0;
    for (size_t i = 0; i < NAME_COUNT; i++) {
        void *present = first_definition(names[i]).address;
        if (present == next_definition(names[i]).address)
            rebindings[count++] =
                (struct rebinding){names[i], definition_in(agent, names[i]).address, &reals[i]};
    }
    rebind_first_definitions(rebindings, count);
}

// The loader passes over a symbol whose value is 0, and a library over a hook that is null.
static void hear_of_new_libraries(bool listens)
{
    static uintptr_t hook;
    struct patch agent;
    if (!hook) {
        hook = (uintptr_t)definition_in(own_library(), LOAD_HOOK).address;
        redirections_add(LOAD_HOOK, (void *)hook, NULL);
    }
    if (!patch_begin_loaded(&agent, own_library()))
        return;
    patch_symbol(&agent, LOAD_HOOK, listens ? agent.bias : hook, listens ? hook : agent.bias);
    patch_end(&agent);
}

static void redirect(void)
{
    hear_of_new_libraries(true);
    redirect_all();
    signal_actions_adopt(true);
    redirect_exports();
}

static void restore(void)
{
    hear_of_new_libraries(false);
    python_heap_unhook();
    rebind_restore_all();
    signal_actions_adopt(false);
}

long sampler_attach(const struct attach_request *request);

EXPORT long sampler_attach(const struct attach_request *request)
{
    static const struct redirector redirector = {redirect, restore};
    return attachment_begin(request, &redirector);
}

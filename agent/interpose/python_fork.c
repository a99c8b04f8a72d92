#include "interpose/python_fork.h"

#include "arch/arch.h"
#include "events/helper_thread.h"
#include "interpose/rebind.h"
#include "interpreters/interpreters.h"
#include "lifecycle/own_thread.h"

#include <stdio.h>
#include <string.h>

static FILE *(*real_open)(const char *path, const char *mode);

static FILE *wrap_open(const char *path, const char *mode)
{
    if (!interpreters_own_code(ARCH_CALLER_REGISTERS().pc) || !path ||
        strcmp(path, "/proc/self/stat") != 0 || !lifecycle_pause_own_thread())
        return real_open(path, mode);
    FILE *file = real_open(path, mode);
    // The kernel writes the whole text at the first read.
    if (file)
        NEXT(ungetc)(NEXT(fgetc)(file), file);
    lifecycle_resume_own_thread();
    return file;
}

void python_fork_redirect(void)
{
    static const struct rebinding rebinding = {"fopen64", (void *)wrap_open, (void **)&real_open};
    if (host_interpreter && helper_thread_may_be_needed() && !real_open)
        rebind_first_definitions(&rebinding, 1);
}

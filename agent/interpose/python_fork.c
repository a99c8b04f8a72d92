#include "interpose/python_fork.h"

#include "arch/arch.h"
#include "events/helper_thread.h"
#include "events/watcher_thread.h"
#include "interpose/rebind.h"
#include "interpreters/interpreters.h"
#include "lifecycle/own_thread.h"
#include "os/text.h"
#include "store/process.h"

#include <stdio.h>
#include <string.h>

enum {
    STAT_SIZE = 1024,
    // The spaces between the name and the number of threads.
    FIELDS_BEFORE_COUNT = 18,
};

static FILE *(*real_open)(const char *path, const char *mode);

// The watcher cannot step aside without ending the recording, so it is taken off the count.
static FILE *without_watcher(FILE *file)
{
    char text[STAT_SIZE] = "";
    FILE *copy = file ? RECENT(fmemopen)(NULL, sizeof text, "w+") : NULL;
    if (!copy)
        return file;
    const char *count = NEXT(fgets)(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    for (int i = 0; count && i < FIELDS_BEFORE_COUNT; i++)
        count = strchr(count + 1, ' ');
    const char *rest = count ? count + 1 : "";
    uint64_t threads = text_number(&rest, 10);
    if (count)
        fprintf(copy, "%.*s %lu%s", (int)(count - text), text, threads - 1, rest);
    fclose(file);
    rewind(copy);
    return copy;
}

static FILE *wrap_open(const char *path, const char *mode)
{
    if (!interpreters_own_code(ARCH_CALLER_REGISTERS().pc) || !path ||
        strcmp(path, "/proc/self/stat") != 0)
        return real_open(path, mode);
    if (watcher_thread_is_running() && process_is_ours())
        return without_watcher(real_open(path, mode));
    if (!lifecycle_pause_own_thread())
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
    if (host_interpreter && (helper_thread_may_be_needed() || process.is_attached))
        rebind_first_definitions(&rebinding, 1);
}

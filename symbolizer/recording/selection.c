#include "recording/selection.h"

#include "recording/catalog.h"

#include <fnmatch.h>
#include <inttypes.h>

void selection_free(struct selection *selection)
{
    array_free(&selection->pids);
    array_free(&selection->threads);
    array_free(&selection->tags);
    array_free(&selection->vm_tags);
    array_free(&selection->locks);
    array_free(&selection->alloc_functions);
    array_free(&selection->focus);
    array_free(&selection->ignore);
    array_free(&selection->debug_dirs);
}

// A name with brackets or backslashes in it can be given as it is.
bool name_matches(const char *wanted, const char *name)
{
    return strcmp(wanted, name) == 0 || (*name && fnmatch(wanted, name, 0) == 0);
}

bool thread_matches(const char *wanted, const struct thread *thread)
{
    char tid[24];
    snprintf(tid, sizeof tid, "%" PRIu64, thread->tid);
    return strcmp(wanted, tid) == 0 || name_matches(wanted, thread->name);
}

// What follows a name in parentheses may be left out.
bool selection_takes_lock(const struct selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->locks.count; i++) {
        const char *wanted = selection->locks.items[i];
        if (name_matches(wanted, name) ||
            (text_starts_with(name, wanted) && text_starts_with(name + strlen(wanted), " (")))
            return true;
    }
    return selection->locks.count == 0;
}

bool selection_takes_pid(const struct selection *selection, uint64_t pid)
{
    for (size_t i = 0; i < selection->pids.count; i++)
        if (selection->pids.items[i] == pid)
            return true;
    return selection->pids.count == 0;
}

bool selection_takes_thread(const struct selection *selection, const struct catalog *catalog,
                            uint32_t index)
{
    const struct thread *thread = &catalog->threads.items[index];
    bool has_thread = selection->threads.count == 0;
    for (size_t i = 0; i < selection->threads.count; i++)
        has_thread |= thread_matches(selection->threads.items[i], thread);
    return has_thread &&
           selection_takes_pid(selection, catalog->images.items[thread->image].record.pid);
}

#include "recording/selection.h"

#include "recording/catalog.h"

#include <fnmatch.h>
#include <inttypes.h>

void selection_free(struct selection *selection)
{
    array_free(&selection->pids);
    array_free(&selection->pid_trees);
    array_free(&selection->programs);
    array_free(&selection->mine_paths);
    array_free(&selection->not_mine_paths);
    array_free(&selection->threads);
    array_free(&selection->tags);
    array_free(&selection->vm_tags);
    array_free(&selection->locks);
    array_free(&selection->classes);
    array_free(&selection->alloc_functions);
    array_free(&selection->focus);
    array_free(&selection->ignore);
    array_free(&selection->debug_dirs);
}

bool selects_a_part(const struct selection *selection)
{
    return selection->pids.count || selection->pid_trees.count || selection->programs.count ||
           selection->locks.count || selection->classes.count || selection->from.is_set ||
           selection->to.is_set || selection->omits_child_waits || selects_by_activity(selection);
}

bool selects_by_activity(const struct selection *selection)
{
    return selection->threads.count || selection->tags.count || selection->vm_tags.count ||
           selection->states || selection->focus.count || selection->ignore.count;
}

struct selection selection_of_processes(const struct selection *selection)
{
    struct selection wider = *selection;
    wider.threads = wider.tags = wider.vm_tags = wider.locks = wider.classes = wider.focus =
        wider.ignore = (struct text_list){0};
    wider.states = 0;
    wider.omits_child_waits = false;
    return wider;
}

// A name with brackets or backslashes in it can be given as it is.
bool name_matches(const char *wanted, const char *name)
{
    if (strcmp(wanted, NO_NAME) == 0)
        return !*name;
    return strcmp(wanted, name) == 0 || (*name && fnmatch(wanted, name, 0) == 0);
}

// A thread keeps its id through an exec, so "name (id)" can say more than either.
bool thread_matches(const char *wanted, const struct thread *thread)
{
    char tid[24], ending[32];
    snprintf(tid, sizeof tid, "%" PRIu64, thread->tid);
    snprintf(ending, sizeof ending, " (%s)", tid);
    if (strcmp(wanted, tid) == 0 || name_matches(wanted, thread->name))
        return true;
    if (!text_ends_with(wanted, ending))
        return false;
    char *name = mem_strndup(wanted, strlen(wanted) - strlen(ending));
    bool matches = name_matches(name, thread->name);
    free(name);
    return matches;
}

// What follows a lock's name in parentheses may be left out.
bool selection_takes_detail(const struct selection *selection, enum detail_kind kind,
                            const char *name)
{
    const struct text_list *list = kind == DETAIL_LOCK ? &selection->locks : &selection->classes;
    for (size_t i = 0; i < list->count; i++) {
        const char *wanted = list->items[i];
        if (name_matches(wanted, name) || (kind == DETAIL_LOCK && text_starts_with(name, wanted) &&
                                           text_starts_with(name + strlen(wanted), " (")))
            return true;
    }
    return list->count == 0;
}

static bool is_listed(const struct pid_set *list, uint64_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == pid)
            return true;
    return false;
}

static bool descends_from(const struct pid_set *roots, const struct catalog *catalog,
                          uint32_t process)
{
    for (; process != NO_INDEX; process = catalog->processes.items[process].parent)
        if (is_listed(roots, process_first_image(catalog, process)->record.pid))
            return true;
    return false;
}

bool selection_takes_image(const struct selection *selection, const struct catalog *catalog,
                           uint32_t index)
{
    const struct image *image = &catalog->images.items[index];
    bool has_program = selection->programs.count == 0;
    for (size_t i = 0; i < selection->programs.count; i++)
        has_program |= name_matches(selection->programs.items[i], image->program);
    return has_program &&
           (!selection->pids.count || is_listed(&selection->pids, image->record.pid)) &&
           (!selection->pid_trees.count ||
            descends_from(&selection->pid_trees, catalog, image->process));
}

bool selection_takes_thread(const struct selection *selection, const struct catalog *catalog,
                            uint32_t index)
{
    const struct thread *thread = &catalog->threads.items[index];
    bool has_thread = selection->threads.count == 0;
    for (size_t i = 0; i < selection->threads.count; i++)
        has_thread |= thread_matches(selection->threads.items[i], thread);
    return has_thread && selection_takes_image(selection, catalog, thread->image);
}

#include "health/outcome.h"

enum process_outcome process_outcome(const struct recording *recording, size_t process)
{
    const struct catalog *catalog = &recording->catalog;
    uint32_t last = catalog->processes.items[process].last_image;
    enum image_end end = catalog->images.items[last].end;
    if (end == IMAGE_EXITED)
        return OUTCOME_EXITED;
    if (end == IMAGE_EXITED_IMMEDIATELY)
        return OUTCOME_EXITED_IMMEDIATELY;
    if (end == IMAGE_STEPPED_ASIDE)
        return OUTCOME_STEPPED_ASIDE;
    if (end == IMAGE_DETACHED)
        return OUTCOME_DETACHED;
    if (catalog_run_of(catalog, last)->is_excerpt)
        return OUTCOME_CONTINUED;
    if (end == IMAGE_REPLACED)
        return OUTCOME_UNFOLLOWED_EXEC;
    return recording->is_running ? OUTCOME_RUNNING : OUTCOME_KILLED;
}

const char *process_outcome_name(enum process_outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_EXITED] = "exit",
        [OUTCOME_EXITED_IMMEDIATELY] = "_exit",
        [OUTCOME_UNFOLLOWED_EXEC] = "exec",
        [OUTCOME_RUNNING] = "running",
        [OUTCOME_CONTINUED] = "continued",
        [OUTCOME_KILLED] = "killed",
        [OUTCOME_STEPPED_ASIDE] = "restricted",
        [OUTCOME_DETACHED] = "detached",
    };
    return names[outcome];
}

bool has_outcome(const struct recording *recording, enum process_outcome outcome)
{
    for (size_t i = 0; i < recording->catalog.processes.count; i++)
        if (process_outcome(recording, i) == outcome)
            return true;
    return false;
}

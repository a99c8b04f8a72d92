#include "recording/selection.h"

const char *profile_event_name(enum profile_event event)
{
    static const char *const names[PROFILE_EVENT_END] = {
        [PROFILE_DEFAULT] = "default", [PROFILE_CPU] = "cpu",   [PROFILE_WALL] = "wall",
        [PROFILE_ALLOC] = "alloc",     [PROFILE_LIVE] = "live", [PROFILE_LOCK] = "lock",
    };
    return names[event];
}

const char *sample_state_name(unsigned state)
{
    static const char *const names[STATE_COUNT] = {
        [STATE_RUNNING] = "running",   [STATE_SYSTEM_CALL] = "system-call",
        [STATE_BLOCKED] = "blocked",   [STATE_JIT] = "jit",
        [STATE_EXTERNAL] = "external", [STATE_KERNEL] = "kernel",
        [STATE_RUNNABLE] = "runnable", [STATE_STOPPED] = "stopped",
    };
    return state < STATE_COUNT ? names[state] : "unknown";
}

void selection_free(struct selection *selection)
{
    array_free(&selection->pids);
    array_free(&selection->threads);
    array_free(&selection->tags);
    array_free(&selection->vm_tags);
    array_free(&selection->focus);
    array_free(&selection->ignore);
    array_free(&selection->debug_dirs);
}

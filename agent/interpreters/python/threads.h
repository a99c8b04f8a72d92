// Finds CPython's state for a thread, and the name that `threading` has for it. Signal-safe.
#ifndef INTERPRETERS_PYTHON_THREADS_H
#define INTERPRETERS_PYTHON_THREADS_H

#include "interpreters/python/objects.h"

enum {
    // A thread has a state for each time that it has entered an interpreter.
    PYTHON_MAX_STATES = 8
};

struct python_state {
    uintptr_t top_frame; // 0 if it runs no Python
    uintptr_t cframe;    // or 0
};

// Fills in the thread's states that have frames, newest interpreter first, and returns how many
// they are. -1 if it has no state at all, or if that needs a search which `may_search` forbids.
int python_find_states(const struct python *python, struct memory *memory, struct thread *thread,
                       bool may_search, struct python_state ret[PYTHON_MAX_STATES]);
// Takes a thread's outermost frame, and that frame's id in store/sources.h.
void python_name_thread(const struct python *python, struct thread *thread, uintptr_t frame,
                        uint32_t line);

#endif

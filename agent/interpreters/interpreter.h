// What the agent needs to know of an interpreter in the host. Each language fills one of these, and
// has a row in interpreters.c. The functions are signal-safe: they call nothing in the interpreter,
// take none of its locks, check every read and bound every loop.
#ifndef INTERPRETERS_INTERPRETER_H
#define INTERPRETERS_INTERPRETER_H

#include "format/records.h"
#include "interpreters/stack.h"

#include <link.h>

struct interpreter {
    struct interpreter_record record;
    const struct link_map *library;
    struct range evaluator; // the code of the native function that runs the language
    // Without `may_search`, looks only where the thread's state was before. False if the thread has
    // none there. Passes on the name that the language has for the thread, too.
    bool (*read_stack)(const struct interpreter *interpreter, struct interpreted_stack *stack,
                       bool may_search);
    // If the mutex is part of a global lock, the condition variable on which threads wait for that;
    // else 0.
    uintptr_t (*global_lock_of)(const struct interpreter *interpreter, uintptr_t mutex);
    // The pthread_t that holds such a lock, 0 if it is free, and anything else if unknown.
    uintptr_t (*global_lock_holder)(const struct interpreter *interpreter, uintptr_t condition);
};

#endif

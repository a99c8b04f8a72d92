#include "interpreters/python/gil.h"

#include "interpreters/memory.h"

#include <pthread.h>

enum {
    MAX_INTERPRETERS = 1024
};

// In a free-threaded build, one more word comes first.
struct gil {
    unsigned long interval;
    uintptr_t last_holder;
    int locked;
    unsigned long switch_number;
    pthread_cond_t condition;
    pthread_mutex_t mutex;
    pthread_cond_t switch_condition;
    pthread_mutex_t switch_mutex;
};

static uintptr_t condition_if_within(uintptr_t gil, uintptr_t mutex)
{
    bool is_within = mutex == gil + offsetof(struct gil, mutex) ||
                     mutex == gil + offsetof(struct gil, switch_mutex);
    return is_within ? gil + offsetof(struct gil, condition) : 0;
}

// From 3.12 each interpreter points to its lock, which may be its own.
uintptr_t python_gil_of(const struct interpreter *interpreter, uintptr_t mutex)
{
    const struct python *python = python_of(interpreter);
    const struct python_offsets *at = &python->layout.at;
    if (at->runtime_gil)
        return condition_if_within(python->runtime + at->runtime_gil, mutex);
    size_t skipped = python->layout.is_free_threaded ? sizeof(uintptr_t) : 0;
    struct memory memory = {0};
    uintptr_t each = memory_word(&memory, python->runtime + at->first_interpreter), condition = 0;
    for (unsigned i = 0; each && i < MAX_INTERPRETERS; i++) {
        condition =
            condition_if_within(memory_word(&memory, each + at->interpreter_gil) + skipped, mutex);
        each = condition ? 0 : memory_word(&memory, each + at->next_interpreter);
    }
    return condition;
}

uintptr_t python_gil_holder(const struct interpreter *interpreter, uintptr_t condition)
{
    struct memory memory = {0};
    struct gil gil;
    if (!peek(condition - offsetof(struct gil, condition), &gil, offsetof(struct gil, condition)) ||
        gil.locked <= 0)
        return 0;
    uintptr_t holder =
        memory_word(&memory, gil.last_holder + python_of(interpreter)->layout.at.thread_id);
    return holder ? holder : UINTPTR_MAX;
}

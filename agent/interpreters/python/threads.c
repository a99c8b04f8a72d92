// Other threads add and free states and rename threads, so the kernel copies those.
#include "interpreters/python/threads.h"

#include "os/clock.h"
#include "store/sources.h"

#define NAME_CHECK_NS (10 * MILLISECOND)

enum {
    MAX_SEARCH_STEPS = 1 << 15
};

struct state_copy {
    struct python_state state;
    uintptr_t next;
    bool is_own;
};

static struct state_copy read_state(const struct python *python, struct memory *memory,
                                    const struct thread *thread, uintptr_t address)
{
    const struct python_offsets *at = &python->layout.at;
    uint8_t copy[PYTHON_COPY_SIZE];
    if (!peek(address, copy, max_u64(at->thread_id, at->top_frame) + sizeof(uintptr_t)))
        return (struct state_copy){0};
    struct state_copy read = {.state.cframe = at->cframe ? word_at(copy, at->cframe) : 0,
                              .next = word_at(copy, at->next_thread),
                              .is_own = word_at(copy, at->thread_id) == thread->interpreted.handle};
    if (read.is_own && at->top_frame)
        read.state.top_frame = word_at(copy, at->top_frame);
    else if (read.is_own && !memory_read(memory, read.state.cframe + at->cframe_top,
                                         &read.state.top_frame, sizeof(uintptr_t)))
        read.is_own = false;
    return read;
}

// Innermost first, as far as their _PyCFrames tell.
static void insert(struct python_state *states, int count, struct python_state state)
{
    for (; count && states[count - 1].cframe > state.cframe; count--)
        states[count] = states[count - 1];
    states[count] = state;
}

// A new state bears the id of the thread that made it until its own thread starts, but has no
// frames.
static int search(const struct python *python, struct thread *thread,
                  struct python_state ret[PYTHON_MAX_STATES])
{
    const struct python_offsets *at = &python->layout.at;
    struct memory memory = {0};
    unsigned steps = 0;
    int count = 0;
    bool has_state = false, is_only = true;
    thread->interpreted.state = 0;
    uintptr_t next;
    for (uintptr_t interpreter = memory_word(&memory, python->runtime + at->first_interpreter);
         interpreter && count < PYTHON_MAX_STATES && ++steps < MAX_SEARCH_STEPS;
         interpreter = next) {
        next = memory_word(&memory, interpreter + at->next_interpreter);
        is_only &= !next;
        for (uintptr_t state = memory_word(&memory, interpreter + at->first_thread);
             state && count < PYTHON_MAX_STATES && ++steps < MAX_SEARCH_STEPS;) {
            struct state_copy read = read_state(python, &memory, thread, state);
            has_state |= read.is_own;
            if (read.state.top_frame) {
                thread->interpreted.state = state;
                thread->interpreted.owner = interpreter;
                insert(ret, count++, read.state);
            }
            state = count && is_only ? 0 : read.next;
        }
    }
    // Where there are several interpreters, it may have entered another by the next sample.
    if (!is_only)
        thread->interpreted.state = 0;
    return has_state ? count : -1;
}

int python_find_states(const struct python *python, struct memory *memory, struct thread *thread,
                       bool may_search, struct python_state ret[PYTHON_MAX_STATES])
{
    bool is_foreign = thread != current_thread;
    if (may_search)
        return search(python, thread, ret);
    *ret = read_state(python, memory, thread, thread->interpreted.state).state;
    // A library in which this thread has frames is not being unloaded.
    uintptr_t newest, place = python->runtime + python->layout.at.first_interpreter;
    if (ret->top_frame && (is_foreign ? peek : peek_lasting)(place, &newest, sizeof newest) &&
        newest == thread->interpreted.owner)
        return 1;
    thread->interpreted.state = 0;
    return -1;
}

static bool text_ends_with(uint32_t id, const char *ending)
{
    struct bytes text = sources_text(id);
    size_t size = strlen(ending);
    return text.size >= size && memcmp(text.data + text.size - size, ending, size) == 0;
}

// Such a thread begins in Thread._bootstrap(self).
void python_name_thread(const struct python *python, struct thread *thread, uintptr_t frame,
                        uint32_t line)
{
    struct source_line root = sources_line(line);
    if (!text_ends_with(root.name, "_bootstrap") || !text_ends_with(root.path, "threading.py"))
        return;
    uint64_t now = clock_now();
    if (now < thread->interpreted.named_at + NAME_CHECK_NS)
        return;
    thread->interpreted.named_at = now;
    struct memory memory = {0};
    char name[THREAD_GIVEN_NAME_SIZE] = "";
    struct writer w = {.data = (uint8_t *)name, .size = sizeof name - 1};
    uintptr_t self = python_untagged(memory_word(&memory, frame + python->layout.at.frame_locals));
    if (python_read_string(python, &memory, python_read_attribute(python, &memory, self, "_name"),
                           &w))
        thread_give_name(thread, name);
}

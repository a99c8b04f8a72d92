#include "os/libc_threads.h"

#include "os/next.h"
#include "os/peek.h"
#include "os/syscall.h"

enum {
    MAX_DESCRIPTOR_SIZE = 4096,
    // Alignment leaves a gap between a descriptor and the end of its stack's memory.
    LARGEST_GAP = 64 * 1024,
    MAX_THREADS = 1 << 20,
};

static struct {
    uintptr_t lists[2];
    size_t size, link, tid, routine;
    uintptr_t pointer_to_handle;
} layout;

// Each such symbol is a field's width, its count and its offset.
static size_t field(const char *name, bool *found_all)
{
    const uint32_t *description = first_definition(name).address;
    *found_all &= description != NULL;
    return description ? description[2] : 0;
}

bool libc_threads_init(uintptr_t own_handle)
{
    uintptr_t loader = (uintptr_t)first_definition("_rtld_global").address;
    const uint32_t *size = first_definition("_thread_db_sizeof_pthread").address;
    bool found_all = loader && size && *size <= MAX_DESCRIPTOR_SIZE;
    layout.lists[0] = loader + field("_thread_db_rtld_global__dl_stack_user", &found_all);
    layout.lists[1] = loader + field("_thread_db_rtld_global__dl_stack_used", &found_all);
    layout.link = field("_thread_db_pthread_list", &found_all);
    layout.tid = field("_thread_db_pthread_tid", &found_all);
    layout.routine = field("_thread_db_pthread_start_routine", &found_all);
    layout.size = found_all ? *size : 0;
    layout.pointer_to_handle = own_handle - arch_thread_pointer();
    return found_all;
}

// Debuggers are not told of these fields: the start and size of the memory that the descriptor
// itself lies at the end of, and the size of its guard.
static void find_stack(const uintptr_t *words, struct libc_thread *thread)
{
    for (size_t i = layout.routine / sizeof *words; i + 2 < layout.size / sizeof *words; i++) {
        uintptr_t start = words[i], end = start + words[i + 1], guard = words[i + 2];
        if (start && start < thread->handle && guard < thread->handle - start &&
            end - (thread->handle + layout.size) < LARGEST_GAP) {
            thread->stack_start = start + guard;
            thread->stack_end = thread->handle;
            return;
        }
    }
}

// Returns the next link of its list; 0 if it cannot be read.
static uintptr_t read_descriptor(uintptr_t handle, struct libc_thread *ret)
{
    uintptr_t words[MAX_DESCRIPTOR_SIZE / sizeof(uintptr_t)];
    *ret = (struct libc_thread){.handle = handle};
    if (!peek(handle, words, layout.size))
        return 0;
    __builtin_memcpy(&ret->tid, (const char *)words + layout.tid, sizeof ret->tid);
    ret->routine = words[layout.routine / sizeof *words];
    if (ret->routine)
        find_stack(words, ret);
    return words[layout.link / sizeof *words];
}

// The kernel clears the id as the thread ends, but the memory may since have had another use.
static bool is_alive(const struct libc_thread *thread)
{
    return thread->tid > 0 && sys(tgkill, sys(getpid), thread->tid, 0) == 0;
}

bool libc_thread_read(uintptr_t handle, struct libc_thread *ret)
{
    return read_descriptor(handle, ret) && is_alive(ret);
}

// A link that is moved to another list under the walk leads round that list, so a marker that is
// moved on at doubling distances ends the walk when it is met again.
static void visit_list(uintptr_t head, void (*visit)(const struct libc_thread *, void *),
                       void *argument)
{
    uintptr_t link = load_word(head), marker = 0;
    for (size_t steps = 1; link && link != head && link != marker && steps < MAX_THREADS; steps++) {
        struct libc_thread thread;
        marker = steps & (steps - 1) ? marker : link;
        link = read_descriptor(link - layout.link, &thread);
        if (link && is_alive(&thread))
            visit(&thread, argument);
    }
}

void libc_threads_visit(void (*visit)(const struct libc_thread *, void *), void *argument)
{
    for (size_t i = 0; i < sizeof layout.lists / sizeof *layout.lists; i++)
        visit_list(layout.lists[i], visit, argument);
}

WITHOUT_THREAD_POINTER uintptr_t libc_thread_of_caller(uintptr_t thread_pointer)
{
    uintptr_t handle = thread_pointer + layout.pointer_to_handle, place = handle + layout.tid;
    return is_readable_word(place - place % sizeof place) &&
                   *(const pid_t *)place == sys_unchecked(gettid)
               ? handle
               : 0;
}

uintptr_t libc_thread_variable(uintptr_t handle, const void *own_instance)
{
    return handle - layout.pointer_to_handle + ((uintptr_t)own_instance - arch_thread_pointer());
}

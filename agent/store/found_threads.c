#include "store/found_threads.h"

#include "os/log.h"
#include "os/page.h"
#include "os/peek.h"
#include "os/shelter.h"
#include "unwind/modules.h"

enum {
    BUCKET_COUNT = 1024,
    JOINING_STACK_SIZE = 48 * 1024,
};

static BULKY struct thread *buckets[BUCKET_COUNT];
static struct stack_bounds first_threads_stack;

void found_threads_init(struct stack_bounds first_stack)
{
    first_threads_stack = first_stack;
}

static struct thread **bucket_of(pid_t tid)
{
    return &buckets[(unsigned)tid % BUCKET_COUNT];
}

static void list(struct thread *thread)
{
    thread->finding.next_alike = *bucket_of(thread->tid);
    *bucket_of(thread->tid) = thread;
    threads_add(thread);
}

static void describe(struct thread *thread, const struct libc_thread *found)
{
    thread->tid = found->tid;
    thread->interpreted.handle = found->handle;
    thread->stack = found->routine
                        ? (struct stack_bounds){.range = {found->stack_start, found->stack_end},
                                                .proven_floor = found->stack_end}
                        : first_threads_stack;
    thread->stack.trail = &thread->trail;
    if (found->routine && found->tid != process.pid)
        thread->routine = frame_make(FRAME_EXACT, modules_find(found->routine), found->routine);
}

struct thread *found_threads_add(const struct libc_thread *found)
{
    struct thread *thread = *bucket_of(found->tid);
    while (thread && (thread->tid != found->tid || thread->interpreted.handle != found->handle))
        thread = thread->finding.next_alike;
    if (thread)
        return thread;
    thread = threads_count() < MAX_FOLLOWED_THREADS ? thread_create() : NULL;
    if (thread && (!process_is_active() || thread_add_buffers(thread))) {
        describe(thread, found);
        list(thread);
        return thread;
    }
    if (thread)
        thread_destroy(thread);
    log_note(TOPIC_THREAD, "out of memory, or more than %d threads; some are not sampled",
             MAX_FOLLOWED_THREADS);
    return NULL;
}

static void take_up_struct(void *handle)
{
    struct libc_thread found;
    if (libc_thread_read((uintptr_t)handle, &found))
        current_thread = found_threads_add(&found);
}

// It has no stack of the agent's yet, and its own may be all but full.
static void join(void *handle)
{
    static BULKY _Alignas(16) char shared_stack[JOINING_STACK_SIZE];
    store_lock();
    arch_call_on_stack(take_up_struct, handle, shared_stack + sizeof shared_stack);
    store_unlock();
    if (current_thread)
        shelter_set_stack(current_thread->work_stack_top);
}

struct thread *found_threads_join(void)
{
    uintptr_t handle = current_thread ? 0 : libc_thread_of_caller(arch_thread_pointer());
    if (handle)
        shelter_run(join, (void *)handle);
    return current_thread;
}

bool found_thread_is_alive(const struct thread *thread)
{
    struct libc_thread found;
    return libc_thread_read(thread->interpreted.handle, &found) && found.tid == thread->tid;
}

void found_threads_remove(struct thread *thread)
{
    struct thread **place = bucket_of(thread->tid);
    while (*place != thread)
        place = &(*place)->finding.next_alike;
    *place = thread->finding.next_alike;
    threads_remove(thread);
    thread_destroy(thread);
}

// Only the thread that forked has come along, under a new id. It may have taken up its struct.
void found_threads_after_fork(void)
{
    memset(buckets, 0, sizeof buckets);
    for (struct thread *thread = threads_take_all(), *next; thread; thread = next) {
        struct libc_thread found;
        uintptr_t held = 0;
        next = thread->next;
        if (libc_thread_read(thread->interpreted.handle, &found))
            peek(libc_thread_variable(found.handle, &current_thread), &held, sizeof held);
        if (held != (uintptr_t)thread) {
            thread_destroy(thread);
            continue;
        }
        thread->tid = found.tid;
        thread->routine = 0;
        thread->creation_count = 0;
        thread->timers = (struct thread_timers){.posix_id = -1};
        thread->wall.watch_index = 0;
        thread->finding.is_enlisted = false;
        list(thread);
    }
}

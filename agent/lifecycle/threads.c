#include "lifecycle/threads.h"

#include "control/control.h"
#include "events/contention.h"
#include "events/cpu.h"
#include "events/helper_thread.h"
#include "events/task.h"
#include "events/wall_watch.h"
#include "lifecycle/bound_threads.h"
#include "lifecycle/ending.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/roll_call.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/next.h"
#include "os/shelter.h"
#include "record/capture.h"
#include "record/scope.h"
#include "signals/altstack.h"
#include "signals/tick_signal.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "store/process.h"
#include "unwind/modules.h"

#include <pthread.h>

enum {
    // glibc allocates room for the value of any key beyond this one.
    LAST_INLINE_KEY = 31,
};

static pthread_key_t end_key;

void threads_enlist(struct thread *thread, uint64_t accounted_ns)
{
    thread->tid = (pid_t)sys(gettid);
    thread->start_time = clock_now();
    ledger.threads_started++;
    store_lock();
    threads_add(thread);
    if (process_records(EVENT_WALL) || process_records(EVENT_LOCK))
        thread->listed_tid = task_own_id();
    if (process_records(EVENT_WALL)) {
        thread_read_own_name(thread);
        wall_watch_add(thread);
    }
    cpu_begin_thread(thread, accounted_ns);
    store_unlock();
}

static void enlist_caller(void *accounted_ns)
{
    threads_enlist(current_thread, *(uint64_t *)accounted_ns);
}

static void ask_to_hear_of_end(void)
{
    int saved_errno = errno;
    RECENT(pthread_setspecific)(end_key, (void *)1);
    errno = saved_errno;
}

void threads_begin(struct thread *thread, uint64_t accounted_ns)
{
    ask_to_hear_of_end();
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    thread->stack.trail = &thread->trail;
    thread->interpreted.handle = (uintptr_t)pthread_self();
    current_thread = thread;
    altstack_install(thread);
    // On the thread's own stack, which is empty now, so that the work stack stays untouched.
    shelter_run_blocked(enlist_caller, &accounted_ns);
    shelter_set_stack(thread->work_stack_top);
    thread->host_blocks_tick |= (mask & signal_bit(TICK_SIGNAL)) != 0;
    signals_change_mask(SIG_SETMASK, mask & ~signal_bit(TICK_SIGNAL));
}

static struct thread *create_thread(void)
{
    struct thread *thread = threads_count() < MAX_FOLLOWED_THREADS ? thread_create() : NULL;
    if (!thread)
        log_note(TOPIC_THREAD, "out of memory, or more than %d threads; some are not sampled",
                 MAX_FOLLOWED_THREADS);
    return thread;
}

static void set_routine(struct thread *thread, uintptr_t routine)
{
    thread->routine = frame_make(FRAME_EXACT, modules_find(routine), routine);
}

struct creation {
    struct thread *thread;
    uintptr_t routine;
    struct registers caller;
};

static void inherit_origin(struct thread *child, const struct thread *parent)
{
    frame_t *frames = child->creation_stack;
    uint32_t count = child->creation_count, room = THREAD_MAX_CREATION_FRAMES - count;
    if (!parent->creation_count || scope_innermost_async(parent) || room < 2)
        return;
    uint32_t inherited = (uint32_t)min_u64(parent->creation_count, room - 1);
    frames[count] = frame_make(FRAME_MARKER, 0, MARKER_ASYNC);
    memcpy(frames + count + 1, parent->creation_stack, inherited * sizeof *frames);
    if (inherited < parent->creation_count)
        frames[count + inherited] = frame_make(FRAME_MARKER, 0, MARKER_TRUNCATED);
    child->creation_count += 1 + inherited;
}

static void prepare(void *argument)
{
    struct creation *creation = argument;
    struct thread *parent = current_thread, *child = create_thread();
    creation->thread = child;
    if (!child)
        return;
    set_routine(child, creation->routine);
    child->creation_count =
        capture_origin(parent, creation->caller, child->creation_stack, THREAD_MAX_CREATION_FRAMES);
    if (parent) {
        inherit_origin(child, parent);
        child->host_blocks_tick = parent->host_blocks_tick;
    }
}

struct thread *lifecycle_prepare_thread(uintptr_t routine, size_t stack_size,
                                        struct registers caller)
{
    struct creation creation = {NULL, routine, caller};
    calling_thread();
    if (process_is_active())
        shelter_run(prepare, &creation);
    if (creation.thread)
        creation.thread->stack_size = stack_size;
    return creation.thread;
}

// glibc puts a thread's descriptor at the top of its stack. pthread_getattr_np() would allocate,
// and so give the thread a malloc arena that it may never have needed.
static struct stack_bounds bounds_of_own_stack(size_t size)
{
    uintptr_t top = (uintptr_t)pthread_self(), here = (uintptr_t)__builtin_frame_address(0);
    if (top - here >= size)
        return (struct stack_bounds){0};
    return (struct stack_bounds){.range = {top + page_size - size, top},
                                 .proven_floor = page_floor(here)};
}

// The watcher may have found the thread already, so `prepared` only tells where it came from.
static void begin_when_attached(struct thread *prepared)
{
    if (process_is_active())
        tick_signal_claim();
    if (calling_thread()) {
        ask_to_hear_of_end();
        altstack_review(current_thread, (uintptr_t)&prepared);
        shelter_run(roll_call_report, prepared);
    }
    thread_destroy(prepared);
}

void lifecycle_begin_thread(struct thread *thread)
{
    if (process.is_attached) {
        begin_when_attached(thread);
        return;
    }
    thread->stack = bounds_of_own_stack(thread->stack_size);
    if (process_is_active()) {
        // This may be glibc's first thread, and its creator may not get to it for a while.
        tick_signal_claim();
        threads_begin(thread, 0);
    }
}

void lifecycle_adopt_thread(uintptr_t routine)
{
    if (bound_threads_exist())
        return;
    struct thread *thread = current_thread || !process_is_active() ? NULL : create_thread();
    pthread_attr_t attributes;
    int saved_errno = errno;
    if (!thread)
        return;
    if (RECENT(pthread_getattr_np)(pthread_self(), &attributes) == 0) {
        RECENT(pthread_attr_getstacksize)(&attributes, &thread->stack_size);
        pthread_attr_destroy(&attributes);
    }
    lifecycle_begin_thread(thread);
    // Only now is there a work stack to look for the module on.
    set_routine(thread, routine);
    lifecycle_resume_own_thread();
    errno = saved_errno;
}

static void dismiss(void *was_last)
{
    struct thread *thread = current_thread;
    while (thread->async_depth)
        scope_leave_async(thread);
    contention_abandon();
    store_lock();
    cpu_end_thread(thread);
    wall_watch_remove(thread);
    if (thread->has_samples)
        thread_read_own_name(thread);
    control_end_thread(thread);
    threads_remove(thread);
    *(bool *)was_last = !threads_first();
    control_attend(clock_now());
    store_unlock();
}

// Returns whether it was the last.
static bool end_thread(void)
{
    struct thread *thread = current_thread;
    bool was_last = false;
    // A thread from a bare clone() shares its creator's variables.
    if (!thread || !process_is_active() || thread->tid != sys(gettid))
        return false;
    if (process.is_attached) {
        shelter_run(roll_call_take_leave, NULL);
        return false;
    }
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    shelter_run_blocked(dismiss, &was_last);
    current_thread = NULL;
    shelter_set_stack(NULL);
    if (altstack_uninstall(thread))
        thread_destroy(thread);
    signals_change_mask(SIG_SETMASK, mask);
    // The process ends with its last thread, and that must not be ours.
    if (was_last)
        helper_thread_stop();
    return was_last;
}

void lifecycle_exit_thread(int exit_status)
{
    // The last thread to end gives the process its status.
    if (process.is_attached && threads_count() <= 1)
        lifecycle_pause_own_thread();
    if (end_thread())
        lifecycle_announce_end(END_IMMEDIATE_EXIT, exit_status);
}

// The value counts the rounds of destructors. Waiting for the last covers the host's own.
static void on_key_destruction(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        RECENT(pthread_setspecific)(end_key, (void *)((uintptr_t)round + 1));
    else
        end_thread();
}

// The low keys stay the host's: one that it uses without having created it is 0.
bool threads_init(void)
{
    pthread_key_t keys[LAST_INLINE_KEY + 1];
    size_t count = 0;
    while (end_key < LAST_INLINE_KEY && count <= LAST_INLINE_KEY &&
           RECENT(pthread_key_create)(&keys[count], on_key_destruction) == 0)
        end_key = keys[count++];
    for (size_t i = 0; i + 1 < count; i++)
        RECENT(pthread_key_delete)(keys[i]);
    return count > 0;
}

#include "lifecycle/roll_call.h"

#include "control/control.h"
#include "events/contention.h"
#include "events/cpu.h"
#include "events/task.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

enum {
    // So many of the newest threads are looked at when one ends.
    SWEPT_THREADS = 16
};

static uint64_t roll_calls;

static void read_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE + 1];
    if (thread == current_thread)
        thread_read_own_name(thread);
    else if (task_read_name(thread->listed_tid, name))
        thread_set_name(thread, name);
}

static void enlist(struct thread *thread, uint64_t accounted_ns)
{
    thread->finding.is_enlisted = true;
    thread->start_time = clock_now();
    thread->listed_tid = thread == current_thread ? task_own_id() : task_listed_id(thread->tid);
    ledger.threads_started++;
    if (process_records(EVENT_WALL)) {
        read_name(thread);
        wall_watch_add(thread);
    }
    cpu_begin_thread(thread, accounted_ns);
}

static void retire(struct thread *thread)
{
    if (thread->finding.is_enlisted) {
        cpu_end_thread(thread);
        wall_watch_remove(thread);
    }
    thread->finding.is_enlisted = false;
}

static void drop_if_dead(struct thread *thread)
{
    if (found_thread_is_alive(thread))
        return;
    retire(thread);
    control_end_thread(thread);
    found_threads_remove(thread);
}

static void mark_present(const struct libc_thread *found, void *unused)
{
    (void)unused;
    struct thread *thread = found_threads_add(found);
    if (thread)
        thread->finding.last_roll_call = roll_calls;
}

static void update_list(void)
{
    roll_calls++;
    libc_threads_visit(mark_present, NULL);
    for (struct thread *thread = threads_first(), *next; thread; thread = next) {
        next = thread->next;
        if (thread->finding.last_roll_call != roll_calls)
            drop_if_dead(thread);
    }
}

bool roll_call_prepare(void)
{
    update_list();
    FOR_EACH_THREAD (thread) {
        thread->name_checked_at = 0;
        thread->has_samples = thread->is_announced = false;
        thread->interpreted.state = 0;
        memset(&thread->locks, 0, sizeof thread->locks);
        if (!thread_add_buffers(thread))
            return false;
    }
    return true;
}

void roll_call_hold(bool is_first)
{
    if (!is_first)
        update_list();
    FOR_EACH_THREAD (thread)
        if (!thread->finding.is_enlisted && !thread->finding.has_ended)
            enlist(thread, is_first ? thread_cpu_time(thread) : 0);
}

void roll_call_stop_all(void)
{
    FOR_EACH_THREAD (thread) {
        perf_timer_stop(thread);
        posix_timer_stop(thread);
        thread->wall.watch_index = 0;
        thread->finding.is_enlisted = false;
    }
}

void roll_call_release(void)
{
    FOR_EACH_THREAD (thread)
        thread_drop_buffers(thread);
    threads_drop_spare();
}

void roll_call_report(void *argument)
{
    const struct thread *prepared = argument;
    struct thread *self = current_thread;
    store_lock();
    self->routine = prepared->routine;
    self->creation_count = prepared->creation_count;
    memcpy(self->creation_stack, prepared->creation_stack, self->creation_count * sizeof(frame_t));
    self->is_announced = false;
    if (process_is_active() && !self->finding.is_enlisted)
        enlist(self, 0);
    store_unlock();
}

// It stays in the list until it is dead, or it would be found anew. Those that went before it make
// room now, as threads may come and go far more often than the roll is called.
void roll_call_take_leave(void *unused)
{
    (void)unused;
    struct thread *self = current_thread;
    contention_abandon();
    store_lock();
    self->finding.has_ended = true;
    retire(self);
    if (self->has_samples)
        read_name(self);
    struct thread *thread = process_is_active() ? threads_first() : NULL;
    for (unsigned i = 0; thread && i < SWEPT_THREADS; i++) {
        struct thread *next = thread->next;
        if (thread != self && thread->finding.has_ended)
            drop_if_dead(thread);
        thread = next;
    }
    store_unlock();
}

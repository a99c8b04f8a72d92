#include "lifecycle/roll_call.h"

#include "control/control.h"
#include "events/contention.h"
#include "events/cpu.h"
#include "events/task.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/signals.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

enum {
    // So many of the newest threads are looked at when one ends.
    SWEPT_THREADS = 16,
    SMALL_STACK_SIZE = 64 * 1024,
    ROOM_FOR_TICK = 5 * 1024,
    PATIENT_CALLS = 4,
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

// Its first tick lands on its own stack, and a stack that has never been nearly full is all zeros
// at its far end.
static bool may_overflow(const struct thread *thread)
{
    struct range stack = thread->stack.range;
    uint64_t end[ROOM_FOR_TICK / sizeof(uint64_t)], bits = 0;
    if (thread->finding.has_room_for_ticks || stack.end - stack.start > SMALL_STACK_SIZE ||
        !peek(stack.start, end, sizeof end))
        return false;
    for (size_t i = 0; i < sizeof end / sizeof *end; i++)
        bits |= end[i];
    return bits;
}

// A tick that stayed pending could be taken by the host's sigwait(). Most that block it soon cease.
static void start_timer(struct thread *thread)
{
    const char *obstacle = NULL;
    if (thread != current_thread && may_overflow(thread))
        obstacle = "have a small stack that has been too full for a signal";
    else if (thread != current_thread &&
             task_read_signal_mask(thread->listed_tid) & signal_bit(TICK_SIGNAL))
        obstacle = "block every signal by a system call of their own";
    thread->finding.calls_without_timer = obstacle ? thread->finding.calls_without_timer + 1 : 0;
    if (!obstacle)
        cpu_begin_thread(thread, thread->timers.accounted_ns);
    if (thread->finding.calls_without_timer == PATIENT_CALLS)
        log_note(TOPIC_THREAD, "some threads are not sampled, since they %s", obstacle);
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
    thread->timers = (struct thread_timers){.posix_id = -1, .accounted_ns = accounted_ns};
    thread->finding.calls_without_timer = 0;
    start_timer(thread);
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
    FOR_EACH_THREAD (thread) {
        if (thread->finding.has_ended)
            continue;
        if (!thread->finding.is_enlisted)
            enlist(thread, is_first ? thread_cpu_time(thread) : 0);
        else if (thread->finding.calls_without_timer)
            start_timer(thread);
    }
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
    else if (process_is_active() && self->finding.calls_without_timer)
        start_timer(self);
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

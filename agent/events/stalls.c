#include "events/stalls.h"

#include "events/contention.h"
#include "events/lock_origins.h"
#include "events/task.h"
#include "interpreters/interpreters.h"
#include "os/clock.h"
#include "os/peek.h"
#include "record/capture.h"
#include "record/record.h"
#include "store/process.h"

#include <pthread.h>

#define POLL_NS (50 * MILLISECOND)
#define SHORTEST_STALL_NS (50 * MILLISECOND)
#define LONGEST_SILENCE_NS SECOND

enum {
    // A wait is told of again when it has grown by this part.
    GROWTH = 16,
    // Robust mutexes keep other things than thread ids in the owner's place.
    LARGEST_TID = 1 << 22,
    // Other threads need the store lock too.
    MAX_WALKS_PER_POLL = 128,
};

struct round {
    uint64_t now;
    bool reads_proc;
    struct thread *spare;
    uintptr_t last_blamed;
};

static bool is_proven(const struct lock_wait *wait)
{
    return wait->kind == LOCK_KIND_MUTEX || wait->kind == LOCK_KIND_RWLOCK ||
           wait->kind == LOCK_KIND_GLOBAL;
}

// False if it does not wait, or has just begun to wait for something else.
static bool read_wait(struct thread *thread, struct lock_wait *ret)
{
    uint64_t start = thread->locks.ticket & ~1ULL;
    if (!start)
        return false;
    *ret = thread->locks.wait;
    atomic_thread_fence(memory_order_acquire);
    return ret->start == start && (thread->locks.ticket & ~1ULL) == start;
}

// A thread that has left its wait by a jump still has the ticket.
static bool is_in_call(const struct round *round, const struct thread *thread,
                       struct registers caller)
{
    struct registers at;
    uintptr_t pc;
    int state = round->reads_proc ? task_read_position(thread->listed_tid, &at) : -1;
    return (state < 0 || (state != STATE_RUNNING && at.sp < caller.sp)) &&
           peek(arch_return_place(&caller), &pc, sizeof pc) && arch_return_address(pc) == caller.pc;
}

static void capture_other(const struct round *round, struct thread *thread, struct registers at,
                          enum walk_origin origin, struct sample *ret)
{
    struct capture capture = capture_for_dump(thread, round->spare->frames);
    capture.at = at;
    capture.origin = origin;
    capture.is_foreign = true;
    capture_sample(&capture, ret);
    ret->state = STATE_BLOCKED;
}

static void record_stall(const struct round *round, struct thread *thread, uintptr_t lock,
                         struct sample *sample)
{
    char name[THREAD_NAME_SIZE + 1];
    if (round->reads_proc && task_read_name(thread->listed_tid, name))
        thread_set_name(thread, name);
    thread->has_samples = true;
    sample->event = EVENT_STALL;
    sample->timestamp = round->now;
    sample->tid = (uint32_t)thread->tid;
    sample->metadata = contention_lock_frame(lock);
    sample->origin = lock_origin_of(lock);
    record_sample(round->spare, sample, true);
}

static pid_t owner_of_global_lock(uintptr_t condition)
{
    const struct interpreter *interpreter = host_interpreter;
    uintptr_t holder = interpreter ? interpreter->global_lock_holder(interpreter, condition) : 0;
    FOR_EACH_THREAD (thread)
        if (holder && thread->interpreted.handle == holder)
            return thread->tid;
    return 0;
}

// The owner of a mutex or the writer of an rwlock, as glibc has it; else 0.
static pid_t owner_of(const struct lock_wait *wait)
{
    if (wait->kind == LOCK_KIND_GLOBAL)
        return owner_of_global_lock(wait->lock - global_lock_id(0));
    size_t offset = wait->kind == LOCK_KIND_MUTEX ? offsetof(pthread_mutex_t, __data.__owner)
                                                  : offsetof(pthread_rwlock_t, __data.__cur_writer);
    pid_t owner;
    bool is_read = is_proven(wait) && peek(wait->lock + offset, &owner, sizeof owner);
    return is_read && owner > 0 && owner <= LARGEST_TID ? owner : 0;
}

static bool holds(struct thread *thread, const struct lock_wait *wait, pid_t owner)
{
    bool is_reader = false;
    for (size_t i = 0; !owner && wait->kind == LOCK_KIND_RWLOCK && i < MAX_READ_LOCKS; i++)
        is_reader |= thread->locks.read_held[i] == wait->lock;
    return is_reader || thread->tid == owner;
}

// False if it is not standing still.
static bool capture_holder(const struct round *round, struct thread *holder, struct sample *ret)
{
    struct lock_wait wait;
    struct registers at;
    uint64_t cpu_ns = clock_read(thread_cpu_clock(holder->tid));
    if (read_wait(holder, &wait) && is_in_call(round, holder, wait.caller))
        capture_other(round, holder, wait.caller, FROM_CALL, ret);
    else if (round->reads_proc && task_read_position(holder->listed_tid, &at) > STATE_RUNNING)
        capture_other(round, holder, at, FROM_SLEEPER, ret);
    else
        return false;
    return clock_read(thread_cpu_clock(holder->tid)) == cpu_ns;
}

// Should the holder never let go, this is all that it is charged with.
static void blame(struct round *round, struct thread *holder, struct thread *waiter,
                  const struct lock_wait *wait)
{
    const frame_t unseen = frame_make(FRAME_MARKER, 0, MARKER_UNSEEN_HOLDER);
    struct sample sample;
    if (round->last_blamed == wait->lock)
        return;
    round->last_blamed = wait->lock;
    if (!holder || !capture_holder(round, holder, &sample))
        sample = (struct sample){.flags = SAMPLE_UPDATE_STATS, .frames_count = 1, .stack = &unseen};
    sample.stall = STALL_OF_HOLDER;
    sample.waited_ns =
        wait->queue ? lock_queue_owed(wait->queue, round->now) : round->now - wait->start;
    record_stall(round, holder ? holder : waiter, wait->lock, &sample);
}

static void report(struct round *round, struct thread *thread, const struct lock_wait *wait)
{
    struct sample sample;
    uint64_t ticket = wait->start;
    pid_t owner = owner_of(wait);
    capture_other(round, thread, wait->caller, FROM_CALL, &sample);
    // If the wait has ended meanwhile, neither the stack nor the owner is to be trusted.
    if (!atomic_compare_exchange_strong(&thread->locks.ticket, &ticket, wait->start | 1) &&
        ticket != (wait->start | 1))
        return;
    uint64_t flags =
        (wait->has_deadline ? STALL_HAS_DEADLINE : 0) | (is_proven(wait) ? 0 : STALL_IS_UNPROVEN);
    struct thread *holder = NULL;
    sample.waited_ns = round->now - wait->start;
    FOR_EACH_THREAD (other) {
        if (!is_proven(wait) || !holds(other, wait, owner))
            continue;
        holder = other;
        sample.stall = flags | (uint64_t)other->tid << STALL_HOLDER_SHIFT;
        record_stall(round, thread, wait->lock, &sample);
    }
    sample.stall = flags | (uint64_t)owner << STALL_HOLDER_SHIFT;
    if (!holder)
        record_stall(round, thread, wait->lock, &sample);
    blame(round, holder, thread, wait);
}

// A bare futex may be that of a worker which idles for days.
static bool is_due(const struct thread *thread, const struct lock_wait *wait, uint64_t now)
{
    uint64_t silence = excess_u64(now, wait->start) / GROWTH;
    silence = is_proven(wait) ? min_u64(silence, LONGEST_SILENCE_NS) : silence;
    return now >= thread->locks.reported_at + silence;
}

static void report_all(bool is_last)
{
    struct round round = {clock_now(), !is_last, threads_spare(true), 0};
    unsigned walks = 0;
    if (!round.spare || !contention_is_watched() || process_is_paused())
        return;
    FOR_EACH_THREAD (thread) {
        struct lock_wait wait;
        if (!read_wait(thread, &wait) || round.now < wait.start + SHORTEST_STALL_NS ||
            !(is_last || (walks < MAX_WALKS_PER_POLL && is_due(thread, &wait, round.now))) ||
            !is_in_call(&round, thread, wait.caller))
            continue;
        walks++;
        thread->locks.reported_at = round.now;
        report(&round, thread, &wait);
    }
}

uint64_t stalls_poll(void)
{
    static uint64_t next_poll;
    if (clock_now() >= next_poll) {
        report_all(false);
        next_poll = clock_now() + POLL_NS;
    }
    return next_poll;
}

void stalls_settle(void)
{
    report_all(true);
}

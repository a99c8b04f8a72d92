#include "events/contention.h"

#include "events/lock_origins.h"
#include "interpreters/interpreters.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "record/record.h"
#include "record/tail_calls.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "store/process.h"
#include "unwind/modules.h"

// Recording happens with the lock held, so recording every short wait would cause longer ones.
// A shorter wait is picked in proportion to its length, and stands for this much.
#define SHORTEST_CERTAIN_NS (500 * MICROSECOND)

static atomic_bool is_ready;

bool contention_init(void)
{
    is_ready = lock_origins_init();
    return is_ready;
}

bool contention_is_watched(void)
{
    return is_ready && process_is_active() && process_records(EVENT_LOCK);
}

frame_t contention_lock_frame(uintptr_t lock)
{
    return is_global_lock_id(lock) ? frame_make(FRAME_MARKER, 0, MARKER_GLOBAL_LOCK)
                                   : frame_make(FRAME_EXACT, modules_find(lock), lock);
}

static bool is_picked(uint64_t ns)
{
    static THREAD_LOCAL uint64_t random_state;
    random_state += ns;
    return random_next(&random_state) % SHORTEST_CERTAIN_NS < ns;
}

struct picked {
    struct call_event call;
    uintptr_t lock;
    uint64_t ns;
};

// A wait for one of the mutexes inside a global lock is one for that lock.
static uintptr_t outer_lock_of(uintptr_t lock)
{
    const struct interpreter *interpreter = host_interpreter;
    uintptr_t condition = interpreter && !is_global_lock_id(lock)
                              ? interpreter->global_lock_of(interpreter, lock)
                              : 0;
    return condition ? global_lock_id(condition) : lock;
}

static void record_sheltered(void *argument)
{
    struct picked *picked = argument;
    struct call_event *call = &picked->call;
    picked->lock = outer_lock_of(picked->lock);
    const struct lock_taking *taking =
        current_thread ? recent_taking(current_thread, picked->lock) : NULL;
    if (call->caller.sp && !is_global_lock_id(picked->lock))
        lock_origins_see_use(picked->lock, call->caller, true);
    if (call->event == EVENT_HELD && call->caller.sp && taking && taking->lock == picked->lock)
        call->leaf = tail_caller_by_earlier_call(taking->caller, call->caller);
    call->weight = max_u64(picked->ns, SHORTEST_CERTAIN_NS);
    call->metadata = contention_lock_frame(picked->lock);
    call->origin = lock_origin_of(picked->lock);
    record_call(call);
}

static void record_if_picked(struct call_event call, uintptr_t lock, uint64_t ns)
{
    if (is_picked(ns))
        shelter_run(record_sheltered, &(struct picked){call, lock, ns});
}

// Returns whether the ticket was still that of the wait from `start`.
static bool hand_in_ticket(struct thread *thread, uint64_t start)
{
    uint64_t ticket = thread->locks.ticket;
    while ((ticket & ~1ULL) == start) {
        if (!atomic_compare_exchange_weak(&thread->locks.ticket, &ticket, 0))
            continue;
        if (ticket & 1)
            record_call(&(struct call_event){.event = EVENT_STALL, .stall = STALL_HAS_ENDED});
        return true;
    }
    return false;
}

static uint64_t owed_since(const struct lock_wait *wait)
{
    return wait->queue ? max_u64(wait->start, wait->queue->released_at) : wait->start;
}

void contention_abandon(void)
{
    struct thread *thread = current_thread;
    if (!thread || !thread->locks.ticket)
        return;
    struct lock_wait wait = thread->locks.wait;
    if (hand_in_ticket(thread, wait.start) && wait.queue)
        lock_queue_leave(wait.queue, owed_since(&wait));
}

// A handler's wait takes the place of the one that it has interrupted.
void contention_begin(struct lock_wait *wait)
{
    struct thread *thread = calling_thread();
    wait->start = 0;
    if (!contention_is_watched())
        return;
    contention_abandon();
    wait->start = clock_now() & ~1ULL;
    wait->queue = lock_queue_join(wait->lock, wait->kind, wait->start);
    if (thread) {
        atomic_thread_fence(memory_order_release);
        thread->locks.wait = *wait;
        atomic_store_explicit(&thread->locks.ticket, wait->start, memory_order_release);
    }
}

// What no holder has been charged for. After a release, that is the time that the waiter took to
// wake: it has no stack, and the reader shares it among the lock's holders.
static void record_remainder(const struct lock_wait *wait, uint64_t since, uint64_t now)
{
    struct call_event call = {.event = EVENT_HELD};
    if (since == wait->start)
        call.leaf = frame_make(FRAME_MARKER, 0, MARKER_UNSEEN_HOLDER);
    record_if_picked(call, wait->lock, excess_u64(now, since));
}

void contention_end(const struct lock_wait *wait, enum wait_end end)
{
    // The queue of a wait from an earlier recording has been cleared.
    bool is_stale = process.is_attached && wait->start < process.record.timestamp;
    if (!wait->start || !process_is_active() || is_stale)
        return;
    uint64_t now = clock_now(), since = owed_since(wait);
    bool is_own = !current_thread || hand_in_ticket(current_thread, wait->start);
    bool leaves_debt = end == WAIT_TIMED_OUT && wait->queue && is_own;
    if (wait->queue && is_own)
        lock_queue_leave(wait->queue, leaves_debt ? now : since);
    if (end == WAIT_REFUSED || (end == WAIT_IF_RELEASED && since == wait->start))
        return;
    ledger.lock_waits += !process_is_paused();
    uint64_t waited = excess_u64(now, wait->start);
    record_if_picked(
        (struct call_event){
            .event = EVENT_LOCK, .caller = wait->caller, .timestamp = now, .waited_ns = waited},
        wait->lock, waited);
    if (!leaves_debt)
        record_remainder(wait, since, now);
}

uint64_t contention_release(struct lock_queue *queue)
{
    return process_is_active() ? lock_queue_release(queue, clock_now()) : 0;
}

void contention_blame(uintptr_t lock, uint64_t waited_ns, struct registers caller)
{
    record_if_picked((struct call_event){.event = EVENT_HELD, .caller = caller}, lock, waited_ns);
}

void contention_blame_waker(uintptr_t lock, uint64_t waited_ns, struct registers caller)
{
    record_if_picked(
        (struct call_event){.event = EVENT_HELD, .caller = caller, .mends_tail_calls = true}, lock,
        waited_ns);
}

static void replace_read_lock(uintptr_t old, uintptr_t new)
{
    for (size_t i = 0; current_thread && i < MAX_READ_LOCKS; i++) {
        _Atomic uintptr_t *held = &current_thread->locks.read_held[i];
        if (atomic_load_explicit(held, memory_order_relaxed) == old) {
            atomic_store_explicit(held, new, memory_order_relaxed);
            return;
        }
    }
}

void contention_add_read_lock(uintptr_t lock)
{
    replace_read_lock(0, lock);
}

void contention_drop_read_lock(uintptr_t lock)
{
    replace_read_lock(lock, 0);
}

void contention_after_fork(void)
{
    lock_queues_after_fork();
    if (current_thread)
        current_thread->locks.ticket = 0;
}

// Records waits for contended locks, under the waiter's stack and under the holder's. Signal-safe,
// and keeps errno.
//
// Ordering: a thread's ticket is a sequence lock over its wait. The thread clears the ticket,
// fences, writes the wait and releases the ticket; the agent's thread acquires it, copies, fences,
// and reads it again.
#ifndef EVENTS_CONTENTION_H
#define EVENTS_CONTENTION_H

#include "events/lock_queues.h"

enum wait_end {
    WAIT_ACQUIRED,
    WAIT_TIMED_OUT,
    WAIT_REFUSED,
    WAIT_IF_RELEASED, // it was a wait for a lock only if a holder was seen to let go
};

// Normal context, before all the rest. False if there is no memory.
bool contention_init(void);
bool contention_is_watched(void);

// Bracket a call that may have to wait. The caller fills `wait` up to its start.
void contention_begin(struct lock_wait *wait);
void contention_end(const struct lock_wait *wait, enum wait_end end);
// Ends the calling thread's wait, if it has left one by a jump.
void contention_abandon(void);

static inline struct lock_taking *recent_taking(struct thread *thread, uintptr_t lock)
{
    return &thread->locks.recent[lock * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_LOCK_BITS)];
}

// Call with each lock that is taken, waited for or not.
static inline void contention_see_taking(uintptr_t lock, struct registers caller)
{
    struct thread *thread = current_thread;
    if (thread)
        *recent_taking(thread, lock) = (struct lock_taking){lock, caller};
}

// Call just before a lock with a queue is released, and pass the result on once it is.
uint64_t contention_release(struct lock_queue *queue);
void contention_blame(uintptr_t lock, uint64_t waited_ns, struct registers caller);
// The same for a lock whose taking nobody sees.
void contention_blame_waker(uintptr_t lock, uint64_t waited_ns, struct registers caller);

// An rwlock does not say who reads, so each thread keeps a few that it does.
void contention_add_read_lock(uintptr_t lock);
void contention_drop_read_lock(uintptr_t lock);

frame_t contention_lock_frame(uintptr_t lock);
void contention_after_fork(void);

#endif

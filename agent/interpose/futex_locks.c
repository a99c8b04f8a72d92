// A wait looks like a lock's by the value that it expects. But so may that of a condition variable,
// whose word is a counter, or of a parked thread. Only the way in which it is woken proves it:
//
// - A mutex waits while its word is 2. It is set to 0, and one waiter is woken. A counter is 3
// then.
// - An rwlock's readers wait on its state, and are woken all together. A parked thread is woken
// alone.
// - Its writers wait on a counter after the state, and their flag is cleared before one is woken.
#include "interpose/futex_locks.h"

#include "events/contention.h"
#include "os/next.h"
#include "os/peek.h"

#include <linux/futex.h>
#include <unistd.h>

#define WRITERS_WAITING (1U << 31)

enum {
    CONTENDED = 2,
    READERS_WAITING = 1 << 30,
    WRITE_LOCKED = READERS_WAITING - 1, // in the bits that count the readers
    MOST_READERS = 0xffff,
    WORD = sizeof(uint32_t),
};

static long pass_on(const long *a)
{
    return NEXT(syscall)(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static bool is_awaited_rwlock(uint32_t state, uint32_t flag)
{
    uint32_t readers = state & WRITE_LOCKED;
    return state & flag &&
           (readers == WRITE_LOCKED || (state & WRITERS_WAITING && readers <= MOST_READERS));
}

static bool looks_like_lock(uintptr_t address, uint32_t expected, bool is_rusts,
                            struct lock_wait *ret)
{
    uint32_t before;
    bool is_writer = is_rusts && peek_lasting(address - WORD, &before, WORD) &&
                     is_awaited_rwlock(before, WRITERS_WAITING);
    bool is_reader = is_rusts && is_awaited_rwlock(expected, READERS_WAITING);
    ret->lock = is_writer && !is_reader ? address - WORD : address;
    ret->kind = is_writer || is_reader ? LOCK_KIND_FUTEX_RWLOCK : LOCK_KIND_FUTEX_MUTEX;
    return is_writer || is_reader || expected == CONTENDED;
}

static long wait_on(const long *a, struct registers caller)
{
    struct lock_wait wait = {.caller = caller};
    bool is_rusts = (int)a[1] == FUTEX_WAIT_BITSET_PRIVATE;
    if (a[3] || !looks_like_lock((uintptr_t)a[0], (uint32_t)a[2], is_rusts, &wait))
        return pass_on(a);
    contention_begin(&wait);
    long result = pass_on(a);
    contention_end(&wait, WAIT_IF_RELEASED);
    return result;
}

// The queue of the lock that this wake-up releases, or NULL.
static struct lock_queue *released_queue(uintptr_t address, int count)
{
    uint32_t word;
    struct lock_queue *queue = lock_queue_find(address);
    if (queue && queue->kind == LOCK_KIND_FUTEX_RWLOCK && count > 1)
        return queue;
    if (queue && queue->kind == LOCK_KIND_FUTEX_MUTEX)
        return count == 1 && peek(address, &word, WORD) && word <= CONTENDED ? queue : NULL;
    queue = lock_queue_find(address - WORD);
    return queue && queue->kind == LOCK_KIND_FUTEX_RWLOCK && count == 1 &&
                   peek(address - WORD, &word, WORD) && !(word & WRITERS_WAITING)
               ? queue
               : NULL;
}

static long wake(const long *a, struct registers caller)
{
    struct lock_queue *queue = released_queue((uintptr_t)a[0], (int)a[2]);
    uintptr_t lock = queue ? queue->lock : 0;
    uint64_t waited_ns = queue ? contention_release(queue) : 0;
    long result = pass_on(a);
    contention_blame_waker(lock, waited_ns, caller);
    return result;
}

long futex_locks_system_call(const long *arguments, struct registers caller)
{
    int operation = contention_is_watched() ? (int)arguments[1] & FUTEX_CMD_MASK : -1;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
        return wait_on(arguments, caller);
    return operation == FUTEX_WAKE ? wake(arguments, caller) : pass_on(arguments);
}

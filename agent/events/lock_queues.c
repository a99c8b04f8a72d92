#include "events/lock_queues.h"

#include "os/page.h"

#include <string.h>

// An account is one word, so that it changes in one step. Its low bits count the waiters. The rest
// is the sum of the times from which they are owed, modulo its range.
enum {
    COUNT_BITS = 16,
    COUNT_MASK = (1 << COUNT_BITS) - 1,
    CHANGING_HANDS = COUNT_MASK,
    // Times are in units of so many nanoseconds, which leaves room for a hundred days of waiting.
    UNIT_NS = 64,
};

BULKY struct lock_queue lock_queues[1 << QUEUE_SET_BITS][QUEUE_WAYS];
static atomic_bool are_used;

static uint64_t one_waiter(uint64_t since)
{
    return (since / UNIT_NS << COUNT_BITS) + 1;
}

static uint64_t settled(uint64_t account, uint64_t now)
{
    return (account & COUNT_MASK) * one_waiter(now);
}

// A waiter may have read the clock later than the caller.
static uint64_t owed_by(uint64_t account, uint64_t now)
{
    int64_t units = (int64_t)(settled(account, now) - account) >> COUNT_BITS;
    return units > 0 && (account & COUNT_MASK) != CHANGING_HANDS ? (uint64_t)units * UNIT_NS : 0;
}

static bool add_waiter(struct lock_queue *queue, uintptr_t lock, uint64_t now)
{
    uint64_t account = queue->account;
    while (queue->lock == lock && (account & COUNT_MASK) < CHANGING_HANDS - 1)
        if (atomic_compare_exchange_weak(&queue->account, &account, account + one_waiter(now)))
            return true;
    return false;
}

static bool take_over(struct lock_queue *queue, uintptr_t lock, uint64_t now)
{
    uint64_t account = queue->account;
    if (account & COUNT_MASK ||
        !atomic_compare_exchange_strong(&queue->account, &account, CHANGING_HANDS))
        return false;
    queue->lock = lock;
    queue->released_at = 0;
    queue->account = one_waiter(now);
    return true;
}

struct lock_queue *lock_queue_join(uintptr_t lock, enum lock_kind kind, uint64_t now)
{
    struct lock_queue *set = lock_queue_set(lock), *queue = NULL;
    if (!are_used)
        are_used = true;
    for (unsigned way = 0; way < QUEUE_WAYS && !queue; way++)
        queue = add_waiter(&set[way], lock, now) ? &set[way] : NULL;
    for (unsigned way = 0; way < QUEUE_WAYS && !queue; way++)
        queue =
            take_over(&set[way], lock, now) || add_waiter(&set[way], lock, now) ? &set[way] : NULL;
    if (queue)
        atomic_store_explicit(&queue->kind, kind, memory_order_relaxed);
    return queue;
}

void lock_queue_leave(struct lock_queue *queue, uint64_t until)
{
    queue->account -= one_waiter(until);
}

uint64_t lock_queue_owed(const struct lock_queue *queue, uint64_t now)
{
    return owed_by(queue->account, now);
}

uint64_t lock_queue_release(struct lock_queue *queue, uint64_t now)
{
    uint64_t account = queue->account;
    queue->released_at = now;
    while ((account & COUNT_MASK) != CHANGING_HANDS &&
           !atomic_compare_exchange_weak(&queue->account, &account, settled(account, now)))
        continue;
    return owed_by(account, now);
}

void lock_queues_after_fork(void)
{
    if (atomic_exchange(&are_used, false))
        memset(lock_queues, 0, sizeof lock_queues);
}

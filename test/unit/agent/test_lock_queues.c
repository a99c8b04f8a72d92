#include "events/lock_queues.h"
#include "os/clock.h"
#include "unit.h"

#define LOCK 0x7f0000001000
// Long enough for the sums of times to wrap.
#define LATE (1ULL << 62)
#define STEP (1ULL << 20)

TEST(a_holder_owes_the_time_of_all_that_waited)
{
    struct lock_queue *queue = lock_queue_join(LOCK, LOCK_KIND_MUTEX, LATE);
    ck_assert_ptr_eq(lock_queue_join(LOCK, LOCK_KIND_MUTEX, LATE + STEP), queue);
    ck_assert_ptr_eq(lock_queue_find(LOCK), queue);
    ck_assert_uint_eq(lock_queue_release(queue, LATE + 3 * STEP), 5 * STEP);
    lock_queue_leave(queue, LATE + 3 * STEP);
    ck_assert_uint_eq(lock_queue_release(queue, LATE + 10 * STEP), 7 * STEP);
    lock_queue_leave(queue, LATE + 10 * STEP);
    ck_assert_ptr_null(lock_queue_find(LOCK));
}

TEST(and_that_of_one_who_gave_up)
{
    struct lock_queue *queue = lock_queue_join(LOCK, LOCK_KIND_MUTEX, LATE);
    lock_queue_leave(queue, LATE + 2 * STEP);
    ck_assert_uint_eq(lock_queue_release(lock_queue_find(LOCK), LATE + 9 * STEP), 2 * STEP);
    ck_assert_ptr_null(lock_queue_find(LOCK));
}

TEST(a_thousand_threads_can_wait_for_an_hour)
{
    for (unsigned i = 0; i < 1000; i++)
        lock_queue_join(LOCK, LOCK_KIND_MUTEX, LATE);
    ck_assert_uint_eq(lock_queue_owed(lock_queue_find(LOCK), LATE + 3600 * SECOND),
                      3600 * SECOND * 1000);
}

TEST(a_waiter_that_came_later_than_the_release_is_owed_nothing)
{
    ck_assert_uint_eq(lock_queue_release(lock_queue_join(LOCK, LOCK_KIND_MUTEX, LATE + STEP), LATE),
                      0);
}

TEST(a_queue_passes_to_another_lock_only_when_it_is_empty)
{
    uintptr_t rivals[QUEUE_WAYS + 1];
    for (uintptr_t i = 0, lock = LOCK; i <= QUEUE_WAYS; lock += 8)
        if (lock_queue_set(lock) == lock_queue_set(LOCK))
            rivals[i++] = lock;
    for (unsigned i = 0; i < QUEUE_WAYS; i++)
        ck_assert_ptr_nonnull(lock_queue_join(rivals[i], LOCK_KIND_MUTEX, LATE));
    ck_assert_ptr_null(lock_queue_join(rivals[QUEUE_WAYS], LOCK_KIND_MUTEX, LATE));
    lock_queue_leave(lock_queue_find(rivals[0]), LATE + STEP);
    struct lock_queue *queue = lock_queue_join(rivals[QUEUE_WAYS], LOCK_KIND_MUTEX, LATE + STEP);
    ck_assert_uint_eq(lock_queue_owed(queue, LATE + 3 * STEP), 2 * STEP);
}

#include "os/loader_lock.h"

#include "os/clock.h"
#include "os/lock.h"

#define LONGEST_WAIT_NS (5 * MILLISECOND)
#define SETTLING_NS (100 * MICROSECOND)

// libc takes no atomic step while it knows of one thread only. If that thread was taking the lock
// at the same moment, it has overwritten our value, which it never writes itself without waiting.
static bool is_kept(const int *word)
{
    struct timespec moment = timespec_of(SETTLING_NS);
    sys(nanosleep, &moment);
    return __atomic_load_n(word, __ATOMIC_SEQ_CST) == LOCK_AWAITED;
}

// Nor would such a thread wake a waiter, so this one only looks.
bool loader_lock_try(pthread_mutex_t *lock)
{
    struct timespec moment = timespec_of(10 * MICROSECOND);
    for (uint64_t began = clock_now(); clock_now() - began < LONGEST_WAIT_NS;) {
        int expected = LOCK_FREE;
        if (__atomic_compare_exchange_n(&lock->__data.__lock, &expected, LOCK_AWAITED, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
            is_kept(&lock->__data.__lock))
            return true;
        sys(nanosleep, &moment);
    }
    return false;
}

void loader_lock_release(pthread_mutex_t *lock)
{
    __atomic_store_n(&lock->__data.__lock, LOCK_FREE, __ATOMIC_SEQ_CST);
    sys(futex, &lock->__data.__lock, FUTEX_WAKE_PRIVATE, 1);
}

// A thread that has only just taken a lock has not signed it yet.
void loader_lock_free_list(pthread_mutex_t *lock, pid_t lost_thread)
{
    struct __pthread_mutex_s *list = &lock[1].__data;
    if (list->__owner == lost_thread || list->__owner == 0)
        *list = (struct __pthread_mutex_s){.__kind = list->__kind};
}

// Times the waits for pthread mutexes and rwlocks. A lock that is free is taken by one try.
#include "events/contention.h"
#include "interpose/wrapper.h"
#include "os/clock.h"

#include <pthread.h>

#define IS_RECORDED() atomic_load_explicit(&contention_is_recorded, memory_order_relaxed)

enum {
    // Robust, priority-inheriting and priority-protected, in glibc's __kind.
    SPECIAL_MUTEX_KINDS = 16 | 32 | 64,
    // What a try says when it was not made, and when the lock is not worth timing either.
    NOT_TRIED = -1,
};

// clang-format off
DEFINE_NEXT(int, pthread_mutex_trylock, (pthread_mutex_t *lock), (lock))
DEFINE_NEXT(int, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), (lock))
DEFINE_NEXT(int, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), (lock))
// clang-format on

// A failed try can change the state of a special mutex, so those are only looked at.
static inline int try_mutex(pthread_mutex_t *mutex)
{
    if (!(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & SPECIAL_MUTEX_KINDS))
        return next_pthread_mutex_trylock(mutex);
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) ? EBUSY : NOT_TRIED;
}

// `may_try` is false where the arguments are ones that the real call refuses even for a free lock.
#define WRAP_LOCK(name, parameters, arguments, try_lock, may_try)               \
    DEFINE_NEXT(int, name, parameters, arguments)                               \
    static __attribute__((noinline)) int time_##name parameters                 \
    {                                                                           \
        uint64_t start = clock_now();                                           \
        int result = next_##name arguments;                                     \
        if (result == 0 || result == ETIMEDOUT || result == EOWNERDEAD)         \
            contention_record(ARCH_CALLER_REGISTERS(), lock, start);            \
        return result;                                                          \
    }                                                                           \
    static __attribute__((noinline)) int try_##name parameters                  \
    {                                                                           \
        int result = (may_try) ? try_lock(lock) : NOT_TRIED;                    \
        if (__builtin_expect(result == 0, 1))                                   \
            return 0;                                                           \
        return result == EBUSY ? time_##name arguments : next_##name arguments; \
    }                                                                           \
    EXPORT int name parameters                                                  \
    {                                                                           \
        return IS_RECORDED() ? try_##name arguments : next_##name arguments;    \
    }

static bool is_valid_deadline(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
           (!deadline || (uint64_t)deadline->tv_nsec < SECOND);
}

#define WRAP_ALL_FORMS(type, plain, timed, clocked, try_lock)                                    \
    WRAP_LOCK(plain, (type * lock), (lock), try_lock, true)                                      \
    WRAP_LOCK(timed, (type * lock, const struct timespec *deadline), (lock, deadline), try_lock, \
              is_valid_deadline(CLOCK_REALTIME, deadline))                                       \
    WRAP_LOCK(clocked, (type * lock, clockid_t clock, const struct timespec *deadline),          \
              (lock, clock, deadline), try_lock, is_valid_deadline(clock, deadline))

WRAP_ALL_FORMS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_timedlock,
               pthread_mutex_clocklock, try_mutex)
WRAP_ALL_FORMS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_timedrdlock,
               pthread_rwlock_clockrdlock, next_pthread_rwlock_tryrdlock)
WRAP_ALL_FORMS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_timedwrlock,
               pthread_rwlock_clockwrlock, next_pthread_rwlock_trywrlock)

#include "interpose/locks.h"

#include "events/contention.h"
#include "interpose/rebind.h"
#include "os/clock.h"
#include "os/log.h"

#include <errno.h>
#include <pthread.h>

enum {
    // Robust, priority-inheriting and priority-protected, in glibc's __kind.
    SPECIAL_MUTEX_KINDS = 16 | 32 | 64,
    // What a try says when it was not made, and when the lock is not worth timing either.
    NOT_TRIED = -1,
};

static int (*try_mutex_lock)(pthread_mutex_t *);
static int (*try_read_lock)(pthread_rwlock_t *);
static int (*try_write_lock)(pthread_rwlock_t *);

// A failed try can change the state of a special mutex, so those are only looked at.
static inline int try_mutex(pthread_mutex_t *mutex)
{
    if (!(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & SPECIAL_MUTEX_KINDS))
        return try_mutex_lock(mutex);
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) ? EBUSY : NOT_TRIED;
}

// `may_try` is false where the arguments are ones that the real call refuses even for a free lock.
#define WRAP_LOCK(name, parameters, arguments, try_lock, may_try)               \
    static int(*real_##name) parameters;                                        \
    static __attribute__((noinline)) int time_##name parameters                 \
    {                                                                           \
        uint64_t start = clock_now();                                           \
        int result = real_##name arguments;                                     \
        if (result == 0 || result == ETIMEDOUT || result == EOWNERDEAD)         \
            contention_record(ARCH_CALLER_REGISTERS(), lock, start);            \
        return result;                                                          \
    }                                                                           \
    static int wrap_##name parameters                                           \
    {                                                                           \
        int result = (may_try) ? try_lock(lock) : NOT_TRIED;                    \
        if (__builtin_expect(result == 0, 1))                                   \
            return 0;                                                           \
        return result == EBUSY ? time_##name arguments : real_##name arguments; \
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
               pthread_rwlock_clockrdlock, try_read_lock)
WRAP_ALL_FORMS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_timedwrlock,
               pthread_rwlock_clockwrlock, try_write_lock)

#define REBINDING(name)                                   \
    {                                                     \
#name, (void *)wrap_##name, (void **)&real_##name \
    }

// clang-format off
static const struct rebinding rebindings[] = {
    REBINDING(pthread_mutex_lock),
    REBINDING(pthread_mutex_timedlock),
    REBINDING(pthread_mutex_clocklock),
    REBINDING(pthread_rwlock_rdlock),
    REBINDING(pthread_rwlock_timedrdlock),
    REBINDING(pthread_rwlock_clockrdlock),
    REBINDING(pthread_rwlock_wrlock),
    REBINDING(pthread_rwlock_timedwrlock),
    REBINDING(pthread_rwlock_clockwrlock),
};
// clang-format on

static int always_busy(void *lock)
{
    (void)lock;
    return EBUSY;
}

// A library that wraps a lock function but not its try must still see every call.
static void *find_try(const char *try_name, const char *lock_name)
{
    struct definition try = first_definition(try_name);
    return try.owner == first_definition(lock_name).owner ? try.address : (void *)always_busy;
}

void locks_redirect(void)
{
    size_t count = sizeof rebindings / sizeof *rebindings;
    bool succeeded = true;
    try_mutex_lock = find_try("pthread_mutex_trylock", "pthread_mutex_lock");
    try_read_lock = find_try("pthread_rwlock_tryrdlock", "pthread_rwlock_rdlock");
    try_write_lock = find_try("pthread_rwlock_trywrlock", "pthread_rwlock_wrlock");
    for (size_t i = 0; i < count; i++) {
        struct definition found = first_definition(rebindings[i].name);
        succeeded &= found.address && rebind_library(&found, &rebindings[i]);
    }
    if (!rebind_users(rebindings, count) || !succeeded)
        log_warn(TOPIC_SETUP, "cannot rebind the lock functions, so some waits go unseen");
}

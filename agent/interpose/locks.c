#include "interpose/locks.h"

#include "events/contention.h"
#include "events/global_lock.h"
#include "events/lock_origins.h"
#include "interpose/rebind.h"
#include "os/clock.h"
#include "os/log.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

enum {
    // Robust, priority-inheriting and priority-protected, in glibc's __kind.
    SPECIAL_MUTEX_KINDS = 16 | 32 | 64,
    // What a try says when it was not made, and when the lock is not worth timing either.
    NOT_TRIED = -1,
};

// Every function takes the lock and at most three more words, which are passed on whether it has
// them or not.
typedef int lock_fn(void *lock, long b, long c, long d);
typedef int try_fn(void *lock);

static try_fn *try_mutex_lock, *try_c11_lock, *try_read_lock, *try_write_lock;

// A failed try can change the state of a special mutex, so those are only looked at.
static inline int try_mutex(pthread_mutex_t *mutex)
{
    if (!(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & SPECIAL_MUTEX_KINDS))
        return try_mutex_lock(mutex);
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) ? EBUSY : NOT_TRIED;
}

static inline int try_c11(void *mutex)
{
    int result = try_c11_lock(mutex);
    return result == thrd_success ? 0 : result == thrd_error ? NOT_TRIED : EBUSY;
}

static bool is_valid_deadline(long clock, long address)
{
    const struct timespec *deadline = (const struct timespec *)address;
    return ((clockid_t)clock == CLOCK_REALTIME || (clockid_t)clock == CLOCK_MONOTONIC) &&
           (!deadline || (uint64_t)deadline->tv_nsec < SECOND);
}

// How a family of functions takes a lock.
struct manner {
    enum lock_kind kind;
    int timed_out; // its result for that
    bool is_shared;
};

static __attribute__((noinline)) int wait_for(lock_fn *real, const long *a, struct lock_wait *wait,
                                              int timed_out)
{
    contention_begin(wait);
    int result = real((void *)wait->lock, a[0], a[1], 0);
    contention_end(wait, result == 0 || result == EOWNERDEAD ? WAIT_ACQUIRED
                         : result == timed_out               ? WAIT_TIMED_OUT
                                                             : WAIT_REFUSED);
    return result;
}

#define OUT_OF_LINE static __attribute__((noinline))

// `may_try` is false where the arguments are ones that the real call refuses even for a free lock.
#define WRAP_LOCK(name, try_lock, manner, has_deadline, may_try)                                \
    static lock_fn *real_##name;                                                                \
    OUT_OF_LINE int finish_##name(void *lock, long b, long c, int result)                       \
    {                                                                                           \
        struct lock_wait wait = {(uintptr_t)lock, (manner).kind, has_deadline,                  \
                                 .caller = ARCH_CALLER_REGISTERS()};                            \
        lock_origins_see_use(wait.lock, wait.caller, false);                                    \
        if (result == EBUSY)                                                                    \
            result = wait_for(real_##name, (const long[]){b, c}, &wait, (manner).timed_out);    \
        else if (result != 0)                                                                   \
            result = real_##name(lock, b, c, 0);                                                \
        if ((manner).is_shared && result == 0)                                                  \
            contention_add_read_lock(wait.lock);                                                \
        return result;                                                                          \
    }                                                                                           \
    static int wrap_##name(void *lock, long b, long c)                                          \
    {                                                                                           \
        contention_see_taking((uintptr_t)lock, ARCH_CALLER_REGISTERS());                        \
        int result = (may_try) ? try_lock(lock) : NOT_TRIED;                                    \
        if (__builtin_expect(result != 0, 0) || !lock_origin_is_at_hand((uintptr_t)lock))       \
            return finish_##name(lock, (has_deadline) ? b : 0, (has_deadline) ? c : 0, result); \
        if ((manner).is_shared)                                                                 \
            contention_add_read_lock((uintptr_t)lock);                                          \
        return 0;                                                                               \
    }

// Only the last unlock of a recursive mutex releases it.
static bool stays_locked(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__count, __ATOMIC_RELAXED) > 1;
}

#define WRAP_UNLOCK(name, is_rwlock)                                                             \
    static lock_fn *real_##name;                                                                 \
    OUT_OF_LINE int blame_##name(void *lock, struct lock_queue *queue)                           \
    {                                                                                            \
        uint64_t waited_ns = !(is_rwlock) && stays_locked(lock) ? 0 : contention_release(queue); \
        int result = ((try_fn *)(void *)real_##name)(lock);                                      \
        contention_blame((uintptr_t)lock, waited_ns, ARCH_CALLER_REGISTERS());                   \
        return result;                                                                           \
    }                                                                                            \
    static int wrap_##name(void *lock)                                                           \
    {                                                                                            \
        struct lock_queue *queue = lock_queue_find((uintptr_t)lock);                             \
        if (is_rwlock)                                                                           \
            contention_drop_read_lock((uintptr_t)lock);                                          \
        return queue ? blame_##name(lock, queue) : ((try_fn *)(void *)real_##name)(lock);        \
    }

// A wait on a condition variable releases its mutex where no wrapper sees it.
#define WRAP_CONDITION(name, is_timed)                                                          \
    static lock_fn *real_##name;                                                                \
    static int wrap_##name(void *condition, long mutex, long c, long d)                         \
    {                                                                                           \
        struct lock_queue *queue = lock_queue_find((uintptr_t)mutex);                           \
        if (queue)                                                                              \
            contention_blame((uintptr_t)mutex, contention_release(queue),                       \
                             ARCH_CALLER_REGISTERS());                                          \
        if (!(is_timed) ||                                                                      \
            !global_lock_wait((uintptr_t)condition, (uintptr_t)mutex, ARCH_CALLER_REGISTERS())) \
            return real_##name(condition, mutex, c, d);                                         \
        int result = real_##name(condition, mutex, c, d);                                       \
        global_lock_wake((uintptr_t)condition);                                                 \
        return result;                                                                          \
    }

// That is how an interpreter lets go of its global lock.
#define WRAP_SIGNAL(name)                                           \
    static lock_fn *real_##name;                                    \
    static int wrap_##name(void *condition)                         \
    {                                                               \
        uintptr_t lock = global_lock_id((uintptr_t)condition);      \
        struct lock_queue *queue = lock_queue_find(lock);           \
        if (!queue)                                                 \
            return real_##name(condition, 0, 0, 0);                 \
        uint64_t waited_ns = contention_release(queue);             \
        int result = real_##name(condition, 0, 0, 0);               \
        contention_blame(lock, waited_ns, ARCH_CALLER_REGISTERS()); \
        return result;                                              \
    }

#define WRAP_LIFE(name, begins)                                                   \
    static lock_fn *real_##name;                                                  \
    static int wrap_##name(void *lock, long b)                                    \
    {                                                                             \
        lock_origins_forget((uintptr_t)lock);                                     \
        if (begins)                                                               \
            lock_origins_see_use((uintptr_t)lock, ARCH_CALLER_REGISTERS(), true); \
        return real_##name(lock, b, 0, 0);                                        \
    }

#define WRAP_TRY_READ(name)                            \
    static lock_fn *real_##name;                       \
    static int wrap_##name(void *lock)                 \
    {                                                  \
        int result = real_##name(lock, 0, 0, 0);       \
        if (result == 0)                               \
            contention_add_read_lock((uintptr_t)lock); \
        return result;                                 \
    }

static const struct manner posix_mutex = {LOCK_KIND_MUTEX, ETIMEDOUT, false};
static const struct manner c11_mutex = {LOCK_KIND_MUTEX, thrd_timedout, false};
static const struct manner reader = {LOCK_KIND_RWLOCK, ETIMEDOUT, true};
static const struct manner writer = {LOCK_KIND_RWLOCK, ETIMEDOUT, false};

// clang-format off
#define ALL_FORMS(apply, plain, timed, clocked, ...)                                 \
    apply(WRAP_LOCK, plain, __VA_ARGS__, false, true)                                \
    apply(WRAP_LOCK, timed, __VA_ARGS__, true, is_valid_deadline(CLOCK_REALTIME, b)) \
    apply(WRAP_LOCK, clocked, __VA_ARGS__, true, is_valid_deadline(b, c))

// apply(the macro that defines its wrapper, name, that macro's further arguments...)
#define EACH_FUNCTION(apply)                                                                    \
    ALL_FORMS(apply, pthread_mutex_lock, pthread_mutex_timedlock, pthread_mutex_clocklock,      \
              try_mutex, posix_mutex)                                                           \
    ALL_FORMS(apply, pthread_rwlock_rdlock, pthread_rwlock_timedrdlock,                         \
              pthread_rwlock_clockrdlock, try_read_lock, reader)                                \
    ALL_FORMS(apply, pthread_rwlock_wrlock, pthread_rwlock_timedwrlock,                         \
              pthread_rwlock_clockwrlock, try_write_lock, writer)                               \
    apply(WRAP_LOCK, mtx_lock, try_c11, c11_mutex, false, true)                                 \
    apply(WRAP_LOCK, mtx_timedlock, try_c11, c11_mutex, true,                                   \
          is_valid_deadline(CLOCK_REALTIME, b))                                                 \
    apply(WRAP_TRY_READ, pthread_rwlock_tryrdlock)                                              \
    apply(WRAP_UNLOCK, pthread_mutex_unlock, false)                                             \
    apply(WRAP_UNLOCK, pthread_rwlock_unlock, true)                                             \
    apply(WRAP_UNLOCK, mtx_unlock, false)                                                       \
    apply(WRAP_CONDITION, pthread_cond_wait, false)                                             \
    apply(WRAP_CONDITION, pthread_cond_timedwait, true)                                         \
    apply(WRAP_CONDITION, pthread_cond_clockwait, true)                                         \
    apply(WRAP_CONDITION, cnd_wait, false)                                                      \
    apply(WRAP_CONDITION, cnd_timedwait, false)                                                 \
    apply(WRAP_SIGNAL, pthread_cond_signal)                                                     \
    apply(WRAP_LIFE, pthread_mutex_init, true)                                                  \
    apply(WRAP_LIFE, pthread_rwlock_init, true)                                                 \
    apply(WRAP_LIFE, mtx_init, true)                                                            \
    apply(WRAP_LIFE, pthread_mutex_destroy, false)                                              \
    apply(WRAP_LIFE, pthread_rwlock_destroy, false)                                             \
    apply(WRAP_LIFE, mtx_destroy, false)

#define DEFINE_WRAPPER(define, ...) define(__VA_ARGS__)
#define LIST_NAME(name, ...) {#name, (void *)wrap_##name, (void **)&real_##name},
#define LIST_WRAPPER(define, ...) LIST_NAME(__VA_ARGS__, )
// clang-format on

EACH_FUNCTION(DEFINE_WRAPPER)

static int always_busy(void *lock)
{
    (void)lock;
    return EBUSY;
}

// A library that wraps a lock function but not its try must still see every call.
static try_fn *find_try(const char *try_name, const char *lock_name)
{
    struct definition try = first_definition(try_name);
    return try.owner == first_definition(lock_name).owner ? (try_fn *)try.address : always_busy;
}

void locks_redirect(void)
{
    static const struct rebinding rebindings[] = {EACH_FUNCTION(LIST_WRAPPER)};
    try_mutex_lock = find_try("pthread_mutex_trylock", "pthread_mutex_lock");
    try_c11_lock = find_try("mtx_trylock", "mtx_lock");
    try_read_lock = find_try("pthread_rwlock_tryrdlock", "pthread_rwlock_rdlock");
    try_write_lock = find_try("pthread_rwlock_trywrlock", "pthread_rwlock_wrlock");
    if (!contention_init() ||
        !rebind_first_definitions(rebindings, sizeof rebindings / sizeof *rebindings))
        log_warn(TOPIC_SETUP, "cannot rebind the lock functions, so some waits go unseen");
}

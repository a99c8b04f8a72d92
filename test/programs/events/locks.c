// Waits for locks of each kind, and prints "function microseconds" for each wait.
#include "scenario.h"

pthread_mutex_t plain_mutex, checking_mutex, recursive_mutex, robust_mutex, inheriting_mutex;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct {
    long before[5];
    pthread_mutex_t mutex;
} registry;
static pthread_barrier_t held, given_up;

static void make(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;
    MUST(pthread_mutexattr_init(&attributes) == 0 && set(&attributes, value) == 0);
    MUST(pthread_mutex_init(mutex, &attributes) == 0);
}

static void linger(void)
{
    pthread_barrier_wait(&held);
    usleep(100 * MS);
}

// The robust one's owner dies.
static void *hold_mutex(void *mutex)
{
    MUST(pthread_mutex_lock(mutex) == 0);
    linger();
    MUST(mutex == &robust_mutex || pthread_mutex_unlock(mutex) == 0);
    return NULL;
}

static void *hold_until_given_up(void *mutex)
{
    MUST(pthread_mutex_lock(mutex) == 0);
    pthread_barrier_wait(&held);
    pthread_barrier_wait(&given_up);
    MUST(pthread_mutex_unlock(mutex) == 0);
    return NULL;
}

static void *hold_table(void *writes)
{
    MUST((writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&table_lock) == 0);
    linger();
    MUST(pthread_rwlock_unlock(&table_lock) == 0);
    return NULL;
}

static struct timespec in_ms(clockid_t clock, long milliseconds)
{
    struct timespec now;
    clock_gettime(clock, &now);
    long ns = now.tv_nsec + milliseconds * 1000000;
    return (struct timespec){now.tv_sec + ns / 1000000000, ns % 1000000000};
}

#define WAIT_FOR_MUTEX(name, result)                                  \
    KEEP static void name(pthread_mutex_t *mutex)                     \
    {                                                                 \
        errno = EDOM;                                                 \
        MUST(pthread_mutex_lock(mutex) == (result) && errno == EDOM); \
        MUST(pthread_mutex_unlock(mutex) == 0);                       \
    }

WAIT_FOR_MUTEX(for_plain, 0)
WAIT_FOR_MUTEX(for_checking, 0)
WAIT_FOR_MUTEX(for_recursive, 0)
WAIT_FOR_MUTEX(for_robust, EOWNERDEAD)
WAIT_FOR_MUTEX(for_inheriting, 0)
WAIT_FOR_MUTEX(for_member, 0)
WAIT_FOR_MUTEX(for_heap, 0)

KEEP static void timing_out(pthread_mutex_t *mutex)
{
    struct timespec deadline = in_ms(CLOCK_REALTIME, 100);
    MUST(pthread_mutex_timedlock(mutex, &deadline) == ETIMEDOUT);
}

KEEP static void for_reading(void *unused)
{
    MUST(pthread_rwlock_rdlock(&table_lock) == 0 && pthread_rwlock_unlock(&table_lock) == 0);
    (void)unused;
}

KEEP static void for_writing(void *unused)
{
    struct timespec deadline = in_ms(CLOCK_MONOTONIC, 100000);
    MUST(pthread_rwlock_clockwrlock(&table_lock, CLOCK_MONOTONIC, &deadline) == 0);
    MUST(pthread_rwlock_unlock(&table_lock) == 0);
    (void)unused;
}

#define CONTEND(wait, hold, argument)                    \
    do {                                                 \
        pthread_t holder = start_thread(hold, argument); \
        pthread_barrier_wait(&held);                     \
        TIMED(wait, argument);                           \
        if ((hold) == hold_until_given_up)               \
            pthread_barrier_wait(&given_up);             \
        join_thread(holder);                             \
    } while (0)

static void kinds(void)
{
    // NOLINTNEXTLINE(misc-non-copyable-objects,cert-fio38-c): only its size is taken.
    pthread_mutex_t *on_heap = calloc(1, sizeof *on_heap);
    make(&checking_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    make(&recursive_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    make(&robust_mutex, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    make(&inheriting_mutex, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    CONTEND(for_plain, hold_mutex, &plain_mutex);
    CONTEND(for_checking, hold_mutex, &checking_mutex);
    CONTEND(for_recursive, hold_mutex, &recursive_mutex);
    CONTEND(for_robust, hold_mutex, &robust_mutex);
    CONTEND(for_inheriting, hold_mutex, &inheriting_mutex);
    CONTEND(for_member, hold_mutex, &registry.mutex);
    CONTEND(for_heap, hold_mutex, on_heap);
    CONTEND(timing_out, hold_until_given_up, &plain_mutex);
    CONTEND(for_reading, hold_table, &table_lock);
    CONTEND(for_writing, hold_table, NULL);
}

// No wait here is for another thread.
static void uncontended(void)
{
    make(&recursive_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    make(&checking_mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    MUST(pthread_mutex_lock(&recursive_mutex) == 0 && pthread_mutex_lock(&checking_mutex) == 0);
    MUST(pthread_rwlock_rdlock(&table_lock) == 0);
    for (int i = 0; i < 200000; i++) {
        for_plain(&plain_mutex);
        for_recursive(&recursive_mutex);
        for_reading(NULL);
        MUST(pthread_mutex_lock(&checking_mutex) == EDEADLK);
    }
}

// Each wait is too short to be recorded for certain.
KEEP static void briefly(void)
{
    for (int i = 0; i < 3000; i++) {
        struct timespec deadline = in_ms(CLOCK_REALTIME, 0);
        deadline.tv_nsec += deadline.tv_nsec < 999900000 ? 100000 : 0;
        MUST(pthread_mutex_timedlock(&plain_mutex, &deadline) == ETIMEDOUT);
    }
}

static void short_waits(void)
{
    MUST(pthread_mutex_lock(&plain_mutex) == 0);
    TIMED(briefly);
}

int main(int argc, char **argv)
{
    MUST(pthread_barrier_init(&held, NULL, 2) == 0 &&
         pthread_barrier_init(&given_up, NULL, 2) == 0);
    SCENARIO(kinds);
    SCENARIO(uncontended);
    SCENARIO(short_waits);
    return 2;
}

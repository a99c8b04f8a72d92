// Uses error-checking, recursive, robust and priority-inheriting mutexes and a rwlock, contended
// and not. Each must give its documented result.
#include "burn.h"
#include "host.h"

static pthread_mutex_t mutex;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t held;

static void make_mutex(int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;
    MUST(pthread_mutexattr_init(&attributes) == 0 && set(&attributes, value) == 0);
    MUST(pthread_mutex_init(&mutex, &attributes) == 0);
}

static void *hold_mutex(void *release)
{
    MUST(pthread_mutex_lock(&mutex) == 0);
    pthread_barrier_wait(&held);
    burn(125 * MS);
    MUST(!release || pthread_mutex_unlock(&mutex) == 0);
    return NULL;
}

static void contend(bool owner_releases)
{
    pthread_t holder = start_thread(hold_mutex, owner_releases ? &mutex : NULL);
    pthread_barrier_wait(&held);
    errno = EDOM;
    MUST(pthread_mutex_lock(&mutex) == (owner_releases ? 0 : EOWNERDEAD) && errno == EDOM);
    MUST(pthread_mutex_unlock(&mutex) == 0);
    join_thread(holder);
}

int main(void)
{
    const struct timespec past = {1, 0};
    MUST(pthread_barrier_init(&held, NULL, 2) == 0);
    make_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    MUST(pthread_mutex_lock(&mutex) == 0);
    MUST(pthread_mutex_lock(&mutex) == EDEADLK && pthread_mutex_unlock(&mutex) == 0);
    MUST(pthread_mutex_unlock(&mutex) == EPERM);

    make_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    for (int i = 0; i < 4; i++)
        MUST((i < 2 ? pthread_mutex_lock : pthread_mutex_unlock)(&mutex) == 0);
    MUST(pthread_mutex_unlock(&mutex) == EPERM);

    make_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    contend(true);
    make_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    contend(false);
    MUST(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);

    make_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL);
    MUST(pthread_mutex_timedlock(&mutex, &past) == 0);
    MUST(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
    MUST(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &past) == EINVAL);

    MUST(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_rdlock(&rwlock) == EDEADLK);
    MUST(pthread_rwlock_wrlock(&rwlock) == EDEADLK && pthread_rwlock_unlock(&rwlock) == 0);
    MUST(pthread_rwlock_rdlock(&rwlock) == 0);
    MUST(pthread_rwlock_timedwrlock(&rwlock, &past) == ETIMEDOUT);
    puts("every lock behaved");
}

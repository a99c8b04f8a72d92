// Threads that keep others waiting for locks, for a while or for ever.
#include "scenario.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>

enum {
    WAITERS = 3,
    MOST_IN_RING = 40,
};

pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t catalog = PTHREAD_RWLOCK_INITIALIZER;
mtx_t standard;
static pthread_mutex_t *ring[MOST_IN_RING];
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all;
static sem_t posted;
static long ring_size;
static bool is_done;

static void meet(void)
{
    pthread_barrier_wait(&all);
}

static void expect(int threads)
{
    MUST(pthread_barrier_init(&all, NULL, threads) == 0);
}

static struct timespec in_a_minute(void)
{
    return (struct timespec){time(NULL) + 60, 0};
}

KEEP static void *queues(void *lock)
{
    meet();
    MUST(pthread_mutex_lock(lock) == 0 && pthread_mutex_unlock(lock) == 0);
    return NULL;
}

#define HOLD_IN(name, take, give)              \
    KEEP static void name(void *lock, long us) \
    {                                          \
        MUST((take) == 0);                     \
        meet();                                \
        usleep(us);                            \
        MUST((give) == 0);                     \
    }

HOLD_IN(slow_holder, pthread_mutex_lock(lock), pthread_mutex_unlock(lock))
HOLD_IN(quick_holder, pthread_mutex_lock(lock), pthread_mutex_unlock(lock))
HOLD_IN(reads_long, pthread_rwlock_rdlock(lock), pthread_rwlock_unlock(lock))
HOLD_IN(holds_standard, mtx_lock(lock), mtx_unlock(lock))

static void keep_waiting(void (*hold)(void *, long), void *(*wait)(void *), void *lock, long us)
{
    pthread_t waiters[WAITERS];
    for (int i = 0; i < WAITERS; i++)
        waiters[i] = start_thread(wait, lock);
    hold(lock, us);
    for (int i = 0; i < WAITERS; i++)
        join_thread(waiters[i]);
}

// Optimized, it ends in a jump to the unlock.
KEEP static void leaves_by_jump(void *lock, long us)
{
    pthread_mutex_lock(lock);
    meet();
    usleep(us);
    pthread_mutex_unlock(lock);
}

KEEP static void takes_for_caller(void *lock)
{
    MUST(pthread_mutex_lock(lock) == 0);
}

HOLD_IN(uses_helper, (takes_for_caller(lock), 0), pthread_mutex_unlock(lock))

KEEP static void takes_again(void *lock)
{
    MUST(pthread_mutex_lock(lock) == 0 && pthread_mutex_unlock(lock) == 0);
}

HOLD_IN(outer_holder, pthread_mutex_lock(lock), (takes_again(lock), pthread_mutex_unlock(lock)))

KEEP static void recursive(void)
{
    static pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    expect(WAITERS + 1);
    keep_waiting(outer_holder, queues, &nested, 100 * MS);
}

KEEP static void tail_calls(void)
{
    expect(WAITERS + 1);
    keep_waiting(leaves_by_jump, queues, &accounts, 100 * MS);
    keep_waiting(uses_helper, queues, &journal, 100 * MS);
}

KEEP static void *writes(void *lock)
{
    meet();
    MUST(pthread_rwlock_wrlock(lock) == 0 && pthread_rwlock_unlock(lock) == 0);
    return NULL;
}

KEEP static void *wants_standard(void *lock)
{
    static atomic_int turn;
    struct timespec deadline = in_a_minute();
    meet();
    MUST((turn++ ? mtx_lock(lock) : mtx_timedlock(lock, &deadline)) == thrd_success);
    MUST(mtx_unlock(lock) == thrd_success);
    return NULL;
}

KEEP static void *signals(void *lock)
{
    meet();
    MUST(pthread_mutex_lock(lock) == 0);
    is_done = true;
    MUST(pthread_cond_signal(&changed) == 0 && pthread_mutex_unlock(lock) == 0);
    return NULL;
}

KEEP static int awaits_change(void *lock)
{
    while (!is_done)
        pthread_cond_wait(&changed, lock);
    return 0;
}

HOLD_IN(holds_until_condition, pthread_mutex_lock(lock),
        awaits_change(lock) || pthread_mutex_unlock(lock))

static void culprits(void)
{
    expect(WAITERS + 1);
    MUST(mtx_init(&standard, mtx_timed) == thrd_success);
    keep_waiting(slow_holder, queues, &accounts, 300 * MS);
    keep_waiting(quick_holder, queues, &accounts, 100 * MS);
    keep_waiting(reads_long, writes, &catalog, 150 * MS);
    keep_waiting(holds_standard, wants_standard, &standard, 150 * MS);
    keep_waiting(holds_until_condition, signals, &journal, 150 * MS);
}

KEEP static pthread_mutex_t *make_account(void)
{
    // NOLINTNEXTLINE(misc-non-copyable-objects,cert-fio38-c): only its size is taken.
    pthread_mutex_t *lock = malloc(sizeof *lock);
    MUST(pthread_mutex_init(lock, NULL) == 0);
    return lock;
}

// The second kind is never initialised by a call, and lies where the first did.
static void on_heap(void)
{
    expect(WAITERS + 1);
    for (int i = 0; i < 3; i++) {
        pthread_mutex_t *lock = make_account();
        keep_waiting(slow_holder, queues, lock, 20 * MS);
        MUST(pthread_mutex_destroy(lock) == 0);
        memset(lock, 0, sizeof(pthread_mutex_t));
        keep_waiting(quick_holder, queues, lock, 20 * MS);
    }
}

KEEP static void *in_turn(void *number)
{
    for (int i = 0; i < 1500; i++) {
        MUST(pthread_mutex_lock(&accounts) == 0);
        usleep(20);
        MUST(pthread_mutex_unlock(&accounts) == 0);
        usleep(20);
    }
    return number;
}

static void short_holds(void)
{
    run_threads(WAITERS, in_turn);
}

static void *idles(void *number)
{
    if (number)
        sem_wait(&posted);
    else
        MUST(pthread_mutex_lock(&journal) == 0 && awaits_change(&journal) == 0);
    return NULL;
}

static void idle_workers(void)
{
    MUST(sem_init(&posted, 0, 0) == 0);
    start_thread(idles, NULL);
    start_thread(idles, &posted);
    usleep(200 * MS);
}

static void *takes_turns(void *number)
{
    for (int i = 0; i < 100; i++) {
        sem_wait(&posted);
        usleep(500);
        sem_post(&posted);
    }
    return number;
}

static void semaphore_as_lock(void)
{
    MUST(sem_init(&posted, 0, 1) == 0);
    run_threads(WAITERS, takes_turns);
}

// The rest never ends.
KEEP static void *wants_next(void *number)
{
    long i = (long)number;
    MUST(pthread_mutex_lock(ring[i]) == 0);
    meet();
    MUST(pthread_mutex_lock(ring[(i + 1) % ring_size]) == 0);
    return NULL;
}

static void cycle(void)
{
    const char *size = getenv("RING");
    CHECK(size, "RING is not set");
    ring_size = atol(size);
    expect((int)ring_size);
    for (long i = 0; i < ring_size; i++)
        ring[i] = make_account();
    run_threads((int)ring_size, wants_next);
}

KEEP static void *reader(void *has_deadline)
{
    struct timespec deadline = in_a_minute();
    pthread_setname_np(pthread_self(), "reader");
    MUST(pthread_rwlock_rdlock(&catalog) == 0);
    meet();
    MUST((has_deadline ? pthread_mutex_timedlock(&accounts, &deadline)
                       : pthread_mutex_lock(&accounts)) == 0);
    return NULL;
}

KEEP static void *sleeps_on_it(void *lock)
{
    pthread_setname_np(pthread_self(), "sleeper");
    MUST((lock ? pthread_mutex_lock(lock) : pthread_rwlock_rdlock(&catalog)) == 0);
    meet();
    pause();
    return NULL;
}

KEEP static void write_against(void *has_deadline)
{
    expect(3);
    MUST(pthread_mutex_lock(&accounts) == 0);
    start_thread(reader, has_deadline);
    start_thread(sleeps_on_it, NULL);
    writes(&catalog);
}

static void through_a_reader(void)
{
    write_against(NULL);
}

static void with_deadline(void)
{
    write_against(&all);
}

static void stuck_holder(void)
{
    expect(2);
    start_thread(sleeps_on_it, &journal);
    queues(&journal);
}

int main(int argc, char **argv)
{
    SCENARIO(culprits);
    SCENARIO(tail_calls);
    SCENARIO(recursive);
    SCENARIO(on_heap);
    SCENARIO(short_holds);
    SCENARIO(idle_workers);
    SCENARIO(semaphore_as_lock);
    SCENARIO(cycle);
    SCENARIO(through_a_reader);
    SCENARIO(with_deadline);
    SCENARIO(stuck_holder);
    return 2;
}

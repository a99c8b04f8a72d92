// Handlers interrupt threads that allocate, map and wait for locks. They do the same themselves,
// fork, and jump out, so that whatever records those calls is left at any point.
#include "burn.h"
#include "host.h"
#include <linux/futex.h>
#include <sampler.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum {
    JUMPS = 300,
    PAGE = 4096,
};

static pthread_mutex_t never_released = PTHREAD_MUTEX_INITIALIZER;
static sigjmp_buf back;
static volatile sig_atomic_t alarms, is_child;
static char pool[1 << 16];

static void take_memory(int i)
{
    char *object = pool + i * 64 % (int)sizeof pool;
    sampler_record_allocation(object, 1 << 20, 0);
    sampler_record_free(object);
    if (i % 16 == 0)
        MUST(mprotect(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE,
                      PROT_NONE) == 0);
}

static void on_alarm(int signo)
{
    take_memory(1);
    if (++alarms % 50 == 1) {
        pid_t child = _Fork();
        is_child = child == 0;
        if (child)
            expect_exit(child, 0);
    } else if (alarms % 2 == 0) {
        siglongjmp(back, 1);
    }
}

static void *hold(void *is_held)
{
    block_all_signals();
    MUST(pthread_mutex_lock(&never_released) == 0);
    pthread_barrier_wait(is_held);
    return NULL;
}

// Waits on a bare futex whose word looks like a contended mutex's.
static void wait_for_ever(int round)
{
    static int word = 2;
    if (round % 2)
        syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 2, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
    else
        pthread_mutex_lock(&never_released);
}

static void check_bad_futexes(void)
{
    char *page = map_stack(PAGE);
    MUST(syscall(SYS_futex, NULL, FUTEX_WAIT_BITSET_PRIVATE, 2, NULL, NULL, -1) == -1 &&
         errno == EFAULT);
    MUST(syscall(SYS_futex, page, FUTEX_WAIT_BITSET_PRIVATE, 2, NULL, NULL, -1) == -1 &&
         errno == EAGAIN);
    errno = EDOM;
    MUST(syscall(SYS_futex, page, FUTEX_WAKE_PRIVATE, 1) == 0 && errno == EDOM);
    MUST(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED &&
         errno == EINVAL);
    MUST(mprotect(page + 1, PAGE, PROT_WRITE) == -1 && errno == EINVAL);
}

int main(void)
{
    static volatile int round;
    pthread_barrier_t is_held;
    MUST(pthread_barrier_init(&is_held, NULL, 2) == 0);
    pthread_t holder = start_thread(hold, &is_held);
    pthread_barrier_wait(&is_held);
    join_thread(holder);
    check_bad_futexes();
    set_handler(SIGALRM, on_alarm, 0);
    if (!sigsetjmp(back, 1))
        MUST(setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL) == 0);
    if (++round < JUMPS) {
        for (int i = 0; !is_child; i++)
            if (round > JUMPS - 20 && alarms % 50 > 2 && alarms % 50 < 48)
                wait_for_ever(round);
            else
                take_memory(i);
        _exit(0);
    }
    block_all_signals();
    burn(250 * MS);
    puts("done");
}

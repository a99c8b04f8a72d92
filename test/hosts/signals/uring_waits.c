// Waits for io_uring in each way that libc and liburing offer. No wait may end early, yet a signal
// must still end one, and setuid() must not hang on a thread that waits for ever.
#include "ring.h"
#include <sys/syscall.h>
#include <sys/time.h>

static sigset_t no_signals;
static struct __kernel_timespec minute = {60, 0};

static int enter(struct io_uring *ring, unsigned flags, void *argument, size_t size)
{
    publish_requests(ring);
    return syscall(SYS_io_uring_enter, ring->ring_fd, 2, 2, IORING_ENTER_GETEVENTS | flags,
                   argument, size);
}

static int by_syscall(struct io_uring *ring)
{
    return enter(ring, 0, NULL, 0);
}

static int by_syscall_with_mask(struct io_uring *ring)
{
    return enter(ring, 0, &no_signals, 8);
}

static int by_syscall_extended(struct io_uring *ring)
{
    struct io_uring_getevents_arg argument = {
        .sigmask = (uintptr_t)&no_signals, .sigmask_sz = 8, .ts = (uintptr_t)&minute};
    if (!(ring->features & IORING_FEAT_EXT_ARG))
        return by_syscall(ring);
    return enter(ring, IORING_ENTER_EXT_ARG, &argument, sizeof argument);
}

static int by_library(struct io_uring *ring)
{
    return io_uring_submit_and_wait(ring, 2);
}

static int by_library_with_mask(struct io_uring *ring)
{
    struct io_uring_cqe *completion;
    publish_requests(ring);
    return __io_uring_get_cqe(ring, &completion, 2, 2, &no_signals);
}

static void on_alarm(int signo)
{
}

static void *wait_for_nothing(void *ring)
{
    struct io_uring_cqe *completion;
    MUST(io_uring_wait_cqe(ring, &completion) == -EINTR);
    return NULL;
}

static void check_interruptions(struct io_uring *ring)
{
    struct io_uring_cqe *completion;
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    set_handler(SIGALRM, on_alarm, SA_RESTART);
    MUST(sigprocmask(SIG_BLOCK, &alarm_only, NULL) == 0);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 2000}}, NULL) == 0);
    MUST(io_uring_wait_cqes(ring, &completion, 1, NULL, &no_signals) == -EINTR);
    MUST(io_uring_wait_cqes(ring, &completion, 1, NULL, (sigset_t *)8) == -EFAULT);

    pthread_t waiter = start_thread(wait_for_nothing, ring);
    do {
        usleep(10000);
        MUST(setgid(getgid()) == 0 && setuid(getuid()) == 0);
    } while (pthread_tryjoin_np(waiter, NULL) != 0);
}

int main(void)
{
    int (*const ways[])(struct io_uring *) = {by_syscall, by_syscall_with_mask, by_syscall_extended,
                                              by_library, by_library_with_mask};
    struct io_uring ring;
    burn(130 * MS);
    if (io_uring_queue_init(8, &ring, 0) < 0) {
        puts("io_uring is refused here");
        return 0;
    }
    for (int i = 0; i < COUNT(ways); i++)
        CHECK(count_early_returns(&ring, ways[i], 30 * MS) == 0, "way %d returned early", i);
    check_interruptions(&ring);
    puts("every wait was whole");
}

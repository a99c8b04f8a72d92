// Waits for io_uring in the way that its argument names, and prints how many waits ended early.
#include "ring.h"
#include <poll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#define WAY __attribute__((noinline, noclone)) static int

enum {
    CPU_USEC = 200 * MS
};

static struct io_uring ring;

static inline int enter(long submit, long wait_for)
{
    return inline_syscall(SYS_io_uring_enter, ring.ring_fd, submit, wait_for,
                          IORING_ENTER_GETEVENTS);
}

WAY by_library(struct io_uring *unused)
{
    return io_uring_submit_and_wait(&ring, 2) - 2;
}

WAY by_syscall(struct io_uring *unused)
{
    publish_requests(&ring);
    return syscall(SYS_io_uring_enter, ring.ring_fd, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0) - 2;
}

WAY by_assembly(struct io_uring *unused)
{
    publish_requests(&ring);
    return enter(2, 2) - 2;
}

// Only a batch's timeout completes visibly. One that is submitted first begins with a timer's
// expiry, so that its read happens inside the wait.
static int count_empty_returns(bool submits_first)
{
    const unsigned link_silently = IOSQE_IO_LINK | 1 << 6;
    int early = 0, timer = timerfd_create(CLOCK_MONOTONIC, 0), count = submits_first ? 0 : 2;
    for (long end = thread_cpu_usec() + CPU_USEC; thread_cpu_usec() < end;) {
        if (submits_first) {
            struct io_uring_sqe *expiry = io_uring_get_sqe(&ring);
            struct itimerspec soon = {.it_value = {0, 200000}};
            MUST(timerfd_settime(timer, 0, &soon, NULL) == 0);
            io_uring_prep_poll_add(expiry, timer, POLLIN);
            expiry->flags = link_silently;
        }
        struct io_uring_sqe *read = io_uring_get_sqe(&ring);
        queue_batch(read, io_uring_get_sqe(&ring));
        read->flags = link_silently;
        publish_requests(&ring);
        MUST(!submits_first || enter(3, 0) == 3);
        early += enter(count, 1) != count || !io_uring_cq_ready(&ring);
        while (!io_uring_cq_ready(&ring))
            enter(0, 1);
        io_uring_cq_advance(&ring, 1);
    }
    return early;
}

// The handler ends just as a tick falls due, which then finds the wait's EINTR.
static void on_alarm(int signo)
{
    uint64_t tick = 1ULL << 32;
    inline_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&tick, 0, sizeof tick);
    burn(12 * MS);
}

static int count_missed_alarms(void)
{
    int missed = 0;
    install_altstack(64 * 1024);
    for (int i = 0; i < 8; i++) {
        struct __kernel_timespec patience = {5, 0};
        struct io_uring_sqe *request = io_uring_get_sqe(&ring);
        io_uring_prep_timeout(request, &patience, 0, 0);
        MUST(io_uring_submit(&ring) == 1);
        set_handler(SIGALRM, on_alarm, i % 2 ? SA_ONSTACK : 0);
        MUST(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100000}}, NULL) == 0);
        missed += enter(0, 1) != -EINTR;
    }
    return missed;
}

int count_early(const char *way)
{
    const unsigned can_skip_completions = 1 << 11;
    if (io_uring_queue_init(8, &ring, 0) < 0 || !(ring.features & can_skip_completions))
        exit(77);
    if (strcmp(way, "alarms") == 0)
        return count_missed_alarms();
    if (strcmp(way, "one") == 0 || strcmp(way, "submitted") == 0)
        return count_empty_returns(way[0] == 's');
    return count_early_returns(&ring,
                               way[0] == 'l'   ? by_library
                               : way[0] == 's' ? by_syscall
                                               : by_assembly,
                               CPU_USEC);
}

int main(int argc, char **argv)
{
    printf("%d\n", count_early(argv[1]));
}

#include "os/descriptors.h"

#include "os/syscall.h"

#include <linux/close_range.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    // Higher numbers would make the kernel's table, which every fork copies, larger.
    HIGH_LIMIT = 1024,
    HIGH_CHOICES = 8,
};

static atomic_bool is_shared;
static THREAD_LOCAL bool is_private;

void descriptors_set_shared(bool shared)
{
    atomic_store(&is_shared, shared);
}

bool descriptors_are_shared(void)
{
    return atomic_load(&is_shared);
}

bool descriptors_are_private(void)
{
    return is_private;
}

void descriptors_set_private(bool has_own_table)
{
    is_private = has_own_table;
}

bool descriptors_can_leave_host(void)
{
    static atomic_int answer;
    if (!answer)
        answer = sys(close_range, ~0U, ~0U, 0) == 0 ? 1 : -1;
    return answer > 0;
}

bool descriptors_leave_host(const int *keep, int count)
{
    int last = -1;
    for (int i = 0; i < count; i++)
        last = keep[i] > last ? keep[i] : last;
    // The kernel copies only what lies below the range, so usually nothing.
    if (sys(close_range, last + 1, ~0U, CLOSE_RANGE_UNSHARE) < 0)
        return false;
    for (int end = last; end > 0;) {
        int below = -1;
        for (int i = 0; i < count; i++)
            below = keep[i] < end && keep[i] > below ? keep[i] : below;
        if (below + 1 < end)
            sys(close_range, below + 1, end - 1, 0);
        end = below;
    }
    is_private = true;
    return true;
}

struct errand {
    int keep;
    void (*work)(void *);
    void *argument;
    bool done;
};

// Shares the waiting caller's stack and thread-local variables.
static void run_errand(void *argument)
{
    struct errand *errand = argument;
    if (!descriptors_leave_host(&errand->keep, 1))
        return;
    errand->work(errand->argument);
    errand->done = true;
    is_private = false;
}

static bool has_free_number(void)
{
    int fd = sys_open("/", O_PATH);
    if (fd >= 0)
        sys(close, fd);
    return fd != -EMFILE;
}

bool descriptors_run_unseen(void (*work)(void *), void *argument)
{
    return descriptors_run_unseen_with(-1, work, argument);
}

bool descriptors_run_unseen_with(int keep, void (*work)(void *), void *argument)
{
    bool shared = descriptors_are_shared();
    if (is_private || (!shared && has_free_number())) {
        work(argument);
        return true;
    }
    if (!calls_allow(CALL_FOR_ERRAND))
        return false;
    struct errand errand = {keep, work, argument, false};
    long tid = arch_clone_and_wait(CLONE_VM | CLONE_CHILD_CLEARTID | CLONE_THREAD | CLONE_SIGHAND |
                                       CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_UNTRACED,
                                   run_errand, &errand);
    // A single-threaded host may rely on being so, and the thread outlives its wake-up call.
    struct timespec moment = {0, 20000};
    while (tid > 0 && !shared && sys(tgkill, sys(getpid), tid, 0) == 0)
        sys(nanosleep, &moment);
    return errand.done;
}

int descriptors_copy_high(int fd)
{
    struct rlimit limit = sys_limit(RLIMIT_NOFILE);
    long copy = -1;
    // Above the soft limit, the descriptor costs the host none of its own.
    if (limit.rlim_cur <= HIGH_LIMIT && limit.rlim_cur + HIGH_CHOICES <= limit.rlim_max) {
        struct rlimit raised = {HIGH_LIMIT + HIGH_CHOICES, limit.rlim_max};
        if (raised.rlim_cur > raised.rlim_max)
            raised.rlim_cur = raised.rlim_max;
        if (sys(prlimit64, 0, RLIMIT_NOFILE, &raised, 0) == 0) {
            copy = sys(fcntl, fd, F_DUPFD_CLOEXEC, raised.rlim_cur - HIGH_CHOICES);
            sys(prlimit64, 0, RLIMIT_NOFILE, &limit, 0);
        }
    } else if (limit.rlim_cur > HIGH_LIMIT) {
        copy = sys(fcntl, fd, F_DUPFD_CLOEXEC, HIGH_LIMIT - HIGH_CHOICES);
    }
    return copy < 0 ? -1 : (int)copy;
}

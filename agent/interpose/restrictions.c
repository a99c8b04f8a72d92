#include "interpose/restrictions.h"

#include "interpose/wrapper.h"
#include "lifecycle/bound_threads.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/restrictions.h"
#include "os/clock.h"
#include "os/page.h"
#include "os/peek.h"
#include "os/syscall.h"
#include "seccomp/filter.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

// Missing from older headers.
enum {
    SET_DISPATCH = 59,
    DISPATCH_OFF = 0,
    DISPATCH_OUTSIDE_RANGE = 1,
    DISPATCH_INSIDE_RANGE = 2,
};

enum {
    PRCTL_ARGUMENTS = 5,
    MAX_STARTING_THREADS = 256,
};

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char etext[] __attribute__((visibility("hidden")));

// Makes the host's call, with these or with other arguments.
typedef long pass_fn(const long *arguments);

// The kernel checks the flags and the caller's rights before it reads the instructions. libseccomp
// relies on that too, when it probes with calls that are bound to fail.
static bool would_read_filter(pass_fn *pass, const long *a)
{
    struct sock_fprog unreadable = {1, (struct sock_filter *)sizeof(struct sock_filter)};
    int saved_errno = errno;
    bool has_read =
        pass((const long[]){a[0], a[1], (long)&unreadable, a[3], a[4]}) < 0 && errno == EFAULT;
    errno = saved_errno;
    return has_read;
}

static bool filter_is_readable(const struct sock_fprog *program)
{
    uintptr_t start = (uintptr_t)program->filter, end = (uintptr_t)(program->filter + program->len);
    for (uintptr_t page = min_page_floor(start); page < end; page += ARCH_MIN_PAGE_SIZE)
        if (!page || !peek_lasting(page, &(char){0}, 1))
            return false;
    return start <= end;
}

// Where the agent can check nothing, it trusts the host as libc would.
static bool read_filter(long address, struct sock_fprog *ret)
{
    if (!address)
        return false;
    if (agent_has_stepped_aside())
        *ret = *(const struct sock_fprog *)address;
    else if (!peek_lasting((uintptr_t)address, ret, sizeof *ret) || !filter_is_readable(ret))
        return false;
    return filter_is_sound(ret);
}

static long install_filter(pass_fn *pass, const long *a, bool is_for_all_threads)
{
    struct sock_fprog program;
    bool had_own_thread = read_filter(a[2], &program) && would_read_filter(pass, a) &&
                          restrictions_before_filter(&program, is_for_all_threads);
    long result = pass(a);
    if (had_own_thread)
        lifecycle_resume_own_thread();
    return result;
}

// The kernel refuses this mode to a thread that has a filter.
static long enter_strict_mode(pass_fn *pass, const long *a)
{
    if (sys(prctl, PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED)
        restrictions_before_strict_mode();
    return pass(a);
}

static bool dispatches_agent(long mode, uintptr_t start, size_t size)
{
    uintptr_t first = (uintptr_t)__ehdr_start, last = (uintptr_t)etext;
    if (mode == DISPATCH_OUTSIDE_RANGE)
        return first - start >= size || last - start >= size;
    return mode == DISPATCH_INSIDE_RANGE && start <= last && start + size > first;
}

static long set_dispatch(pass_fn *pass, const long *a)
{
    const volatile char *before = calls_thread_selector();
    bool takes_agents_calls = dispatches_agent(a[1], (uintptr_t)a[2], (size_t)a[3]);
    // On some machines the vDSO makes a system call of its own.
    if (a[1] != DISPATCH_OFF)
        clock_avoid_vdso();
    if (takes_agents_calls)
        restrictions_before_dispatch((const volatile char *)a[4]);
    long result = pass(a);
    if (result < 0 && before)
        calls_bar_thread(before);
    else if (result < 0 || !takes_agents_calls)
        restrictions_after_dispatch();
    return result;
}

static long control(pass_fn *pass, const long *a)
{
    switch ((int)a[0]) {
    case PR_SET_SECCOMP:
        if (a[1] == SECCOMP_MODE_STRICT)
            return enter_strict_mode(pass, a);
        return a[1] == SECCOMP_MODE_FILTER ? install_filter(pass, a, false) : pass(a);
    case SET_DISPATCH:
        return set_dispatch(pass, a);
    case PR_SET_TSC:
        if ((int)a[1] == PR_TSC_SIGSEGV)
            clock_avoid_vdso();
        break;
    case PR_TASK_PERF_EVENTS_DISABLE:
        restrictions_before_perf_off();
        break;
    default:
        break;
    }
    return pass(a);
}

static long pass_to_prctl(const long *a)
{
    return NEXT(prctl)((int)a[0], a[1], a[2], a[3], a[4]);
}

static long pass_raw_prctl(const long *a)
{
    return NEXT(syscall)(SYS_prctl, a[0], a[1], a[2], a[3], a[4]);
}

static long pass_raw_seccomp(const long *a)
{
    return NEXT(syscall)(SYS_seccomp, a[0], a[1], a[2]);
}

EXPORT int prctl(int option, ...)
{
    long a[PRCTL_ARGUMENTS] = {option};
    va_list list;
    va_start(list, option);
    for (size_t i = 1; i < PRCTL_ARGUMENTS; i++)
        a[i] = va_arg(list, long);
    va_end(list);
    return (int)control(pass_to_prctl, a);
}

long raw_prctl(const long *a)
{
    return control(pass_raw_prctl, a);
}

long raw_seccomp(const long *a)
{
    unsigned operation = (unsigned)a[0], flags = (unsigned)a[1];
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !a[2])
        return enter_strict_mode(pass_raw_seccomp, a);
    if (operation == SECCOMP_SET_MODE_FILTER)
        return install_filter(pass_raw_seccomp, a, flags & SECCOMP_FILTER_FLAG_TSYNC);
    return pass_raw_seccomp(a);
}

// Neither thread may make a system call for us, so neither may allocate.
static BULKY struct start {
    atomic_bool is_taken;
    union {
        void *(*posix)(void *);
        int (*c11)(void *);
    };
    void *argument;
} starts[MAX_STARTING_THREADS];

static struct start *take_start(void *argument)
{
    size_t i = 0;
    while (atomic_exchange(&starts[i].is_taken, true))
        i = (i + 1) % MAX_STARTING_THREADS;
    starts[i].argument = argument;
    return &starts[i];
}

static void *run_bound_pthread(void *argument)
{
    struct start *start = argument;
    void *(*routine)(void *) = start->posix;
    argument = start->argument;
    start->is_taken = false;
    bound_threads_add_caller();
    return routine(argument);
}

static int run_bound_c11_thread(void *argument)
{
    struct start *start = argument;
    int (*routine)(void *) = start->c11;
    argument = start->argument;
    start->is_taken = false;
    bound_threads_add_caller();
    return routine(argument);
}

int create_bound_pthread(__typeof__(pthread_create) *create, pthread_t *handle,
                         const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
    struct start *start = take_start(argument);
    start->posix = routine;
    int error = create(handle, attributes, run_bound_pthread, start);
    if (error)
        start->is_taken = false;
    return error;
}

int create_bound_c11_thread(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct start *start = take_start(argument);
    start->c11 = routine;
    int result = NEXT(thrd_create)(handle, run_bound_c11_thread, start);
    if (result != thrd_success)
        start->is_taken = false;
    return result;
}

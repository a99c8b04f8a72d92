#include "events/wall_thread.h"

#include "control/control.h"
#include "events/alloc.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/dynamic.h"
#include "os/log.h"
#include "os/next.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "os/text.h"
#include "output/dump_file.h"
#include "store/ledger.h"
#include "store/process.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>

enum phase {
    STOPPED,
    STARTING,
    RUNNING,
    STOPPING,
};

static atomic_int phase;
static pthread_t handle;
static pid_t own_tid;

static void enter_phase(enum phase next)
{
    atomic_store(&phase, next);
    sys(futex, &phase, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void leave_host_descriptors(void *succeeded)
{
    store_lock();
    int kept = dump_file_descriptor();
    *(bool *)succeeded = descriptors_leave_host(&kept, 1);
    store_unlock();
}

struct round {
    uint64_t next, cpu_ns;
};

static void poll_threads(void *argument)
{
    struct round *round = argument;
    store_lock();
    round->next = process_is_active() ? wall_watch_poll() : clock_now() + SECOND;
    uint64_t spent = clock_read(CLOCK_THREAD_CPUTIME_ID) - round->cpu_ns;
    round->cpu_ns += spent;
    ledger.overhead_cpu_ns += process_is_paused() ? 0 : spent;
    control_attend(clock_now());
    store_unlock();
}

static void *run(void *unused)
{
    bool has_own_table = false;
    struct round round = {0};
    own_tid = (pid_t)sys(gettid);
    sys(prctl, PR_SET_NAME, "sampler-wall");
    // With slack, the kernel would wake it together with the host's sleepers, and find them awake.
    sys(prctl, PR_SET_TIMERSLACK, 1);
    shelter_run(leave_host_descriptors, &has_own_table);
    if (!has_own_table)
        log_warn(TOPIC_WALL, "close_range is refused here, so wall time cannot be recorded");
    enter_phase(RUNNING);
    // setuid() waits for every thread to take this signal.
    signals_change_mask(SIG_UNBLOCK, signal_bit(TICK_SIGNAL));
    for (unsigned seen = wall_watch_wakes; has_own_table && phase == RUNNING;
         seen = wall_watch_wakes) {
        shelter_run(poll_threads, &round);
        struct timespec until = timespec_of(round.next);
        sys(futex, &wall_watch_wakes, FUTEX_WAIT_BITSET_PRIVATE, seen, &until, 0,
            FUTEX_BITSET_MATCH_ANY);
    }
    return unused;
}

static void *libc_function(const char *name)
{
    const struct link_map *libc = first_definition("gnu_get_libc_version").owner;
    struct dynamic object;
    dynamic_of_section(libc->l_ld, libc->l_addr, &object);
    return (void *)(libc->l_addr + dynamic_find(&object, name)->st_value);
}

static int create_thread(void)
{
    enum {
        STACK_SIZE = 256 * 1024
    };
    // A sanitizer's interceptor would count the thread among the host's, and miss it after fork().
    // Looked up once, at start-up, since libc's symbol later leads to the agent's wrapper.
    static __typeof__(&pthread_create) create;
    if (!create)
        create = libc_function("pthread_create");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    RECENT(pthread_attr_setstacksize)(&attributes, STACK_SIZE);
    // The thread inherits the mask. This one is still open to a setuid() in another thread.
    uint64_t mask = signals_change_mask(SIG_BLOCK, ~signal_bit(TICK_SIGNAL));
    int error = create(&handle, &attributes, run, NULL);
    // The host's thread-local variables come out of the stack, and may not fit.
    if (error == EINVAL)
        error = create(&handle, NULL, run, NULL);
    signals_change_mask(SIG_SETMASK, mask);
    pthread_attr_destroy(&attributes);
    return error;
}

void wall_thread_start(void)
{
    int expected = STOPPED, saved_errno = errno;
    if (!process_is_active() || !process_records(EVENT_WALL) ||
        !atomic_compare_exchange_strong(&phase, &expected, STARTING))
        return;
    uint64_t countdown = alloc_suspend();
    int error = create_thread();
    alloc_resume(countdown);
    if (error) {
        log_warn(TOPIC_WALL, "cannot start a thread (%s), so blocked time has no stacks",
                 text_of_error(-error));
        enter_phase(STOPPED);
    }
    // Until it has its own table, it would hold on to files that the host closes.
    while (atomic_load(&phase) == STARTING)
        sys(futex, &phase, FUTEX_WAIT_PRIVATE, STARTING);
    errno = saved_errno;
}

bool wall_thread_stop(void)
{
    int expected = RUNNING, saved_errno = errno, cancel_state;
    if (!process_is_ours() || !atomic_compare_exchange_strong(&phase, &expected, STOPPING))
        return false;
    wall_watch_wake();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    RECENT(pthread_join)(handle, NULL);
    struct timespec moment = timespec_of(20 * MICROSECOND);
    while (sys(tgkill, process.pid, own_tid, 0) == 0)
        sys(nanosleep, &moment);
    enter_phase(STOPPED);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return true;
}

void wall_thread_after_fork(void)
{
    atomic_store(&phase, STOPPED);
}

#include "events/helper_thread.h"

#include "control/control.h"
#include "control/writer.h"
#include "events/alloc.h"
#include "events/rounds.h"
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
#include "store/process.h"

#include <linux/capability.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>

// By then a fork child that has not exec'd is worth announcing, even if it never computes.
#define FIRST_ATTENTION_NS (100 * MILLISECOND)

enum phase {
    STOPPED,
    STARTING,
    RUNNING,
    STOPPING,
};

static atomic_int phase;
static pthread_t handle;
static pid_t own_tid;
// Pauses that found no thread to stop, and after which none is to be started.
static atomic_uint idle_pauses;

static atomic_bool host_has_threads;

static bool is_needed_if(bool has_threads)
{
    // There the watcher does its work.
    if (process.is_attached)
        return false;
    return process_records(EVENT_WALL) || process.config.writer == WRITER_THREAD ||
           (process_records(EVENT_LOCK) && has_threads);
}

bool helper_thread_is_needed(void)
{
    return is_needed_if(host_has_threads);
}

bool helper_thread_may_be_needed(void)
{
    return is_needed_if(true);
}

bool helper_thread_see_new_thread(void)
{
    bool was_needed = helper_thread_is_needed();
    return !atomic_exchange(&host_has_threads, true) && !was_needed && helper_thread_is_needed();
}

static void enter_phase(enum phase next)
{
    atomic_store(&phase, next);
    sys(futex, &phase, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void settle_in(void *succeeded)
{
    store_lock();
    int kept = dump_file_descriptor();
    bool has_own_table = descriptors_leave_host(&kept, 1);
    if (has_own_table && process.config.writer == WRITER_THREAD) {
        writer_set_helper(rounds_wake_for_writer);
        // The host may be about to give up the right to open the dump. An errand that a tick has
        // just sent would put that off, and takes what it opens with it.
        if (kept < 0) {
            writer_wait_until_alone(clock_now());
            control_open_dump();
        }
    }
    store_unlock();
    writer_serve();
    *(bool *)succeeded = has_own_table;
}

static void take_leave(void *unused)
{
    (void)unused;
    store_lock();
    writer_set_helper(NULL);
    store_unlock();
}

static void *run(void *unused)
{
    bool has_own_table = false, watches = process_records(EVENT_WALL);
    struct round round = rounds_begin(watches ? 0 : clock_now() + FIRST_ATTENTION_NS);
    own_tid = (pid_t)sys(gettid);
    sys(prctl, PR_SET_NAME,
        watches                       ? "sampler-wall"
        : process_records(EVENT_LOCK) ? "sampler-locks"
                                      : "sampler-writer");
    // With slack, the kernel would wake it together with the host's sleepers, and find them awake.
    sys(prctl, PR_SET_TIMERSLACK, 1);
    shelter_run(settle_in, &has_own_table);
    if (!has_own_table && watches)
        log_warn(TOPIC_WALL, "close_range is refused here, so wall time cannot be recorded");
    enter_phase(RUNNING);
    // setuid() waits for every thread to take this signal.
    signals_change_mask(SIG_UNBLOCK, signal_bit(TICK_SIGNAL));
    round.done_at = clock_now();
    for (unsigned seen = wall_watch_wakes; has_own_table && phase == RUNNING;
         seen = wall_watch_wakes) {
        shelter_run(rounds_do, &round);
        round.next = calls_have_left_process() ? NEVER : round.next;
        struct timespec timeout = timespec_of(excess_u64(round.next, clock_now()));
        if (sys(futex, &wall_watch_wakes, FUTEX_WAIT_PRIVATE, seen,
                round.next == NEVER ? NULL : &timeout) == -EPERM)
            break;
    }
    shelter_run(take_leave, NULL);
    return unused;
}

static void *libc_function(const char *name)
{
    const struct link_map *libc = first_definition("gnu_get_libc_version").owner;
    struct dynamic object;
    dynamic_of_section(libc->l_ld, libc->l_addr, &object);
    return (void *)(libc->l_addr + dynamic_find(&object, name)->st_value);
}

// A sanitizer's interceptor would count the thread among the host's, and miss it after fork().
static __typeof__(&pthread_create) create;

void helper_thread_init(void)
{
    create = libc_function("pthread_create");
}

static int create_thread(void)
{
    enum {
        STACK_SIZE = 256 * 1024
    };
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

static void start(void)
{
    int expected = STOPPED, saved_errno = errno;
    if (!atomic_compare_exchange_strong(&phase, &expected, STARTING))
        return;
    uint64_t countdown = alloc_suspend();
    int error = create_thread();
    alloc_resume(countdown);
    if (error && process_records(EVENT_WALL))
        log_warn(TOPIC_WALL, "cannot start a thread (%s), so blocked time has no stacks",
                 text_of_error(-error));
    if (error)
        enter_phase(STOPPED);
    // Until it has its own table, it would hold on to files that the host closes.
    while (atomic_load(&phase) == STARTING)
        sys(futex, &phase, FUTEX_WAIT_PRIVATE, STARTING);
    errno = saved_errno;
}

static void release_writer(void *unused)
{
    (void)unused;
    store_lock();
    writer_set_held(false);
    store_unlock();
}

static bool end_idle_pause(void)
{
    unsigned count = atomic_load(&idle_pauses);
    while (count && !atomic_compare_exchange_weak(&idle_pauses, &count, count - 1))
        continue;
    return count;
}

void helper_thread_start(void)
{
    if (!process_is_active() || !helper_thread_is_needed())
        return;
    if (process.config.writer == WRITER_THREAD)
        shelter_run(release_writer, NULL);
    if (!end_idle_pause())
        start();
}

bool helper_thread_stop(void)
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

static void hold_writer(void *unused)
{
    (void)unused;
    store_lock();
    writer_set_held(true);
    if (!writer_wait_until_alone(clock_now()))
        log_warn(TOPIC_WRITER,
                 "the disk of %s does not answer, and the thread that waits for it may make "
                 "unshare() or setns() fail",
                 dump_file_path());
    store_unlock();
}

bool helper_thread_pause(void)
{
    if (process.config.writer != WRITER_THREAD || !process_is_ours())
        return helper_thread_stop();
    shelter_run(hold_writer, NULL);
    if (!helper_thread_stop())
        idle_pauses++;
    return true;
}

static uint64_t capabilities_of(pid_t tid)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, tid};
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = {0};
    sys(capget, &header, halves);
    return (uint64_t)halves[1].effective << 32 | halves[0].effective;
}

void helper_thread_match_caller(void)
{
    if (phase == RUNNING && capabilities_of(own_tid) != capabilities_of(0) && helper_thread_stop())
        start();
}

void helper_thread_after_fork(void)
{
    atomic_store(&phase, STOPPED);
    atomic_store(&idle_pauses, 0);
    atomic_store(&host_has_threads, false);
}

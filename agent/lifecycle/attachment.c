#include "lifecycle/attachment.h"

#include "control/control.h"
#include "control/writer.h"
#include "events/clock_reads.h"
#include "events/live_set.h"
#include "events/lock_queues.h"
#include "events/rounds.h"
#include "events/wall_watch.h"
#include "events/watcher_thread.h"
#include "lifecycle/ending.h"
#include "lifecycle/image.h"
#include "lifecycle/main_stack.h"
#include "lifecycle/namespaces.h"
#include "lifecycle/platform.h"
#include "lifecycle/roll_call.h"
#include "lifecycle/threads.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/loader_lock.h"
#include "os/log.h"
#include "os/page.h"
#include "os/redirections.h"
#include "os/shelter.h"
#include "output/budget.h"
#include "output/courier.h"
#include "output/flush.h"
#include "signals/altstack.h"
#include "signals/quiet.h"
#include "signals/tick_signal.h"
#include "store/found_threads.h"
#include "timer/perf_timer.h"
#include "unwind/cfi.h"
#include "unwind/libunwind.h"
#include "unwind/modules.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#define LISTEN_NS (20 * MILLISECOND)
#define ROLL_CALL_NS (100 * MILLISECOND)
#define ROLL_CALL_NS_PER_THREAD (300 * MICROSECOND)
#define PATIENCE_NS SECOND
#define LAST_TICK_NS (50 * MILLISECOND)
#define SECOND_LOOK_NS MILLISECOND

__attribute__((visibility("default"))) struct attach_point sampler_attach_point = {
    .protocol = ATTACH_PROTOCOL,
    .request_size = sizeof(struct attach_request),
    .version = SAMPLER_VERSION,
    .dump_path = process.run.path,
    .finish_transfer = arch_finish_transfer,
};

static BULKY struct attach_request asked;
static const struct redirector *wrappers;
static bool is_redirected;
// In a page that fork() wipes, since not every fork runs its handlers.
static bool *is_in_same_process;
static int exit_status;
static atomic_bool may_hold_loader_lock; // the watcher
static atomic_int borrowed_tid;          // while that thread does the agent's work

void attachment_expect(void)
{
    process.is_attached = true;
    redirections_begin();
    sampler_attach_point.state = ATTACH_IDLE;
}

static void restore(void)
{
    if (is_redirected)
        wrappers->restore();
    is_redirected = false;
}

static void sleep_for(uint64_t ns)
{
    struct timespec moment = timespec_of(ns);
    sys(nanosleep, &moment);
}

// A dismisser that holds the lock is standing still. One that waits for its holder cannot be kept
// waiting, and then the wrappers stay, passing every call on.
static void restore_from_watcher(void)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)asked.loader_lock;
    for (uint64_t began = clock_now(); !loader_lock_try(lock);) {
        pid_t dismisser = watcher_thread_dismisser();
        if (dismisser && loader_lock_owner(lock) == dismisser)
            restore();
        if (dismisser && (!is_redirected || clock_now() > began + PATIENCE_NS))
            return;
        if (clock_now() > began + PATIENCE_NS)
            sleep_for(ROLL_CALL_NS);
    }
    wrappers->restore();
    // A thread that was binding a function lazily just then has stored the wrapper by now.
    sleep_for(SECOND_LOOK_NS);
    restore();
    loader_lock_release(lock);
}

static bool begin_recording(void)
{
    store_lock();
    // Libraries have been unloaded unseen.
    modules_begin_unload();
    modules_end_unload();
    wall_watch_after_fork();
    lock_queues_after_fork();
    live_set_after_fork();
    flush_after_fork();
    bool has_room = roll_call_prepare();
    if (has_room) {
        process.record.pid_namespace = namespaces_of_pid();
        image_begin(asked.process_flags, asked.name);
        writer_set_helper(rounds_wake_for_writer);
        tick_signal_claim();
        perf_timer_init();
        process_set_active(true);
        roll_call_hold(true);
    }
    store_unlock();
    return has_room;
}

// libc takes the signal when it starts its first thread, which no wrapper may have seen.
static uint64_t call_roll(void)
{
    store_lock();
    if (process_is_active()) {
        tick_signal_claim();
        roll_call_hold(false);
    }
    store_unlock();
    return clock_now() + ROLL_CALL_NS + threads_count() * ROLL_CALL_NS_PER_THREAD;
}

// The process must not live on for the watcher's sake, so it also ends with the host's last thread.
static void record(void)
{
    struct round round = rounds_begin(0);
    uint64_t next_roll_call = clock_now() + LISTEN_NS;
    round.cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned seen = wall_watch_wakes;
         !watcher_thread_dismisser() && courier_listen() && threads_count();
         seen = wall_watch_wakes) {
        if (clock_now() >= next_roll_call)
            next_roll_call = call_roll();
        rounds_do(&round);
        round.next = min_u64(round.next, clock_now() + LISTEN_NS);
        struct timespec timeout = timespec_of(excess_u64(round.next, clock_now()));
        sys(futex, &wall_watch_wakes, FUTEX_WAIT_PRIVATE, seen, &timeout);
    }
}

// A guest that never leaves, as a vfork child that was killed in there, keeps the rings mapped.
static void end_recording(void)
{
    lifecycle_end_in_shelter(END_DETACHED);
    for (uint64_t began = clock_now(); shelter_other_guests() && clock_now() < began + PATIENCE_NS;)
        sleep_for(50 * MICROSECOND);
    store_lock();
    roll_call_stop_all();
    perf_timer_end();
    clock_reads_mode = READS_PASS;
    if (!shelter_other_guests())
        roll_call_release();
    live_set_after_fork();
    store_unlock();
    // What the host does next may forbid even the return from a handler.
    if (watcher_thread_dismisser())
        quiet_wait_for_others();
}

static bool is_hurried(void)
{
    return watcher_thread_dismisser();
}

static bool answer_sampler(void)
{
    struct attach_point *point = &sampler_attach_point;
    int unwinder;
    if (!descriptors_leave_host(NULL, 0))
        return false;
    point->wants_unwinder = cfi_init(-1, false) != 0;
    if (courier_open(point, is_hurried) != 0)
        return false;
    point->watcher_tid = (pid_t)sys(gettid);
    point->state = ATTACH_CALLING;
    if (!courier_await_greeting(&unwinder))
        return false;
    point->state = ATTACH_RECORDING;
    platform_load_unwinder(unwinder);
    return true;
}

// Its descriptors close as it ends, which tells `sampler` that all is done.
static void watch(void *unused)
{
    (void)unused;
    sys(prctl, PR_SET_NAME, "sampler-attach");
    sys(prctl, PR_SET_TIMERSLACK, 1);
    budget_exempt_thread();
    writer_do_without_errands();
    if (answer_sampler()) {
        if (begin_recording())
            record();
        altstack_end_trial(is_hurried() ? 0 : clock_now() + LAST_TICK_NS);
        end_recording();
    }
    altstack_end_trial(0);
    may_hold_loader_lock = true;
    restore_from_watcher();
    may_hold_loader_lock = false;
    sampler_attach_point.state = ATTACH_IDLE;
}

// The child is left as if it had never been attached to. `sampler` may attach to it in turn.
static void leave_fork_child(void)
{
    may_hold_loader_lock = false;
    if (borrowed_tid)
        loader_lock_free_list((pthread_mutex_t *)asked.loader_lock, borrowed_tid);
    if (is_redirected)
        perf_timer_end();
    altstack_cancel_trial();
    restore();
}

// exit() goes on to take the loader's lock. A child of a bare fork may have been born with the
// watcher's hold on it, which has no owner's name.
static void note_exit(int status, void *unused)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)asked.loader_lock;
    (void)unused;
    if (may_hold_loader_lock && !*is_in_same_process && !loader_lock_owner(lock))
        loader_lock_release(lock);
    exit_status = status;
}

// As late as can be: the exit handlers that were there before the agent's run after it.
__attribute__((destructor)) static void at_exit(void)
{
    if (process.is_attached)
        lifecycle_end(END_EXIT, exit_status);
}

static void at_quick(void)
{
    lifecycle_end(END_IMMEDIATE_EXIT, 0);
}

static bool set_up_once(void)
{
    if (is_in_same_process)
        return true;
    page_init(getauxval(AT_PAGESZ));
    arch_init(getauxval);
    if (!platform_init() || !libc_threads_init((uintptr_t)pthread_self()) || !threads_init() ||
        !(is_in_same_process = sys_map(1)))
        return false;
    sys(madvise, is_in_same_process, page_size, MADV_WIPEONFORK);
    descriptors_set_shared(true);
    found_threads_init(main_stack_bounds());
    on_exit(note_exit, NULL);
    at_quick_exit(at_quick);
    pthread_atfork(NULL, NULL, leave_fork_child);
    return true;
}

// What was copied from a parent may have been in any state.
static void settle_in_process(void)
{
    process.pid = (pid_t)sys(getpid);
    shelter_count_guests();
    store_lock_after_fork();
    libunwind_after_fork();
    watcher_thread_after_fork();
    found_threads_after_fork();
    threads_drop_spare();
    may_hold_loader_lock = false;
    *is_in_same_process = true;
}

static void adopt(const struct attach_request *request)
{
    asked = *request;
    process.config = asked.config;
    process.record.age_ns = asked.age_ns;
    process.run.id = asked.run_id;
    process.run.start_monotonic_ns = asked.start_monotonic_ns;
    process.run.start_realtime_ns = asked.start_realtime_ns;
    process.run.first_sequence = asked.first_sequence;
    log_start_over();
    modules_after_fork();
    image_adopt_settings();
    platform_describe_program((struct bytes){asked.command_line, asked.command_line_size});
}

static long begin(const struct attach_request *request)
{
    calls_bar(&request->barred);
    if (request->has_filter)
        calls_bar_perf();
    if (agent_has_stepped_aside())
        return ATTACH_STEPPED_ASIDE;
    if (!set_up_once())
        return ATTACH_UNSUPPORTED;
    if (!*is_in_same_process)
        settle_in_process();
    if (process.pid != sys(getpid))
        return ATTACH_SHARES_MEMORY;
    if (watcher_thread_is_running())
        return ATTACH_IS_BUSY;
    int counter = PR_TSC_ENABLE;
    sys(prctl, PR_GET_TSC, &counter);
    if (counter == PR_TSC_SIGSEGV)
        clock_avoid_vdso();
    restore();
    adopt(request);
    if (found_threads_join()) {
        if (asked.was_busy)
            altstack_begin_trial(current_thread);
        altstack_review(current_thread, asked.stack_pointer);
    }
    is_redirected = true;
    borrowed_tid = (int)sys(gettid);
    wrappers->redirect();
    borrowed_tid = 0;
    sampler_attach_point.state = ATTACH_STARTING;
    long tid = watcher_thread_start(watch);
    if (tid > 0 && !request->has_filter)
        watcher_thread_make_ordinary((pid_t)tid);
    if (tid > 0)
        return 0;
    altstack_cancel_trial();
    restore();
    sampler_attach_point.state = ATTACH_IDLE;
    return tid;
}

long attachment_begin(const struct attach_request *request, const struct redirector *redirector)
{
    wrappers = redirector;
    uint64_t mask = signals_change_mask(SIG_SETMASK, ALL_SIGNALS);
    long result = begin(request);
    signals_change_mask(SIG_SETMASK, mask);
    return result;
}

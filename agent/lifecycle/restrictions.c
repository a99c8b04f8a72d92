#include "lifecycle/restrictions.h"

#include "control/writer.h"
#include "events/watcher_thread.h"
#include "lifecycle/bound_threads.h"
#include "lifecycle/confinement.h"
#include "lifecycle/ending.h"
#include "lifecycle/inherited_filter.h"
#include "lifecycle/own_thread.h"
#include "lifecycle/process.h"
#include "lifecycle/threads.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "os/shelter.h"
#include "os/text.h"
#include "output/dump_file.h"
#include "seccomp/filter.h"
#include "signals/altstack.h"
#include "signals/quiet.h"
#include "signals/ring_waits.h"
#include "signals/tick_signal.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"
#include "unwind/cfi.h"

#define FORBIDS "the program's seccomp filter forbids %s"

enum {
    REASON_SIZE = 96
};

// A selector that never allows a call. Threads and fork children do not inherit it.
static const char by_dispatch = 1;

enum news {
    NEWS_THREAD,
    NEWS_DISPATCH,
    NEWS_NO_FOLLOWING,
    NEWS_NO_OPENING,
    NEWS_NO_WALL,
    NEWS_NO_EXEC,
    NEWS_COUNT,
};

// Each thread may install the same filter, but each process says so once.
static bool is_news(enum news news)
{
    static _Atomic uint64_t told_in_image[NEWS_COUNT];
    return atomic_exchange(&told_in_image[news], process.image_id) != process.image_id;
}

static void stop_own_timers(void *unused)
{
    (void)unused;
    store_lock();
    perf_timer_stop(current_thread);
    ledger_settle_thread(current_thread);
    posix_timer_stop(current_thread);
    store_unlock();
    tick_signal_discard_ticks();
}

static void stop_all_timers(void)
{
    store_lock();
    FOR_EACH_THREAD (thread) {
        perf_timer_stop(thread);
        posix_timer_stop(thread);
    }
    store_unlock();
}

static void shut_down(void *unused)
{
    (void)unused;
    calls_leave_process();
    // The second round is for a thread that was just then starting.
    for (int round = 0; round < 2; round++) {
        stop_all_timers();
        quiet_wait_for_others();
    }
    tick_signal_discard_ticks();
    if (current_thread && altstack_uninstall(current_thread))
        current_thread = NULL;
}

static void leave_process(const char *reason)
{
    if (process_is_ours()) {
        // For good, since nobody could end such a wait for a later setuid().
        ring_waits_suspend();
        lifecycle_pause_own_thread();
        log_note(
            TOPIC_SETUP,
            "%s, so the agent stepped aside: nothing that the process or its children did after "
            "that was recorded",
            reason);
        lifecycle_end(END_STEPPED_ASIDE, 0);
        shelter_run(shut_down, NULL);
    }
    calls_leave_process();
}

static void leave_thread(const char *reason)
{
    if (is_news(NEWS_THREAD))
        log_note(TOPIC_SETUP,
                 "%s in some threads, so the agent stepped aside there: they and what they start "
                 "are not recorded from then on, and if one of them ends the process, neither is "
                 "its last flush interval",
                 reason);
    bound_threads_expect();
    if (current_thread)
        shelter_run(stop_own_timers, NULL);
    lifecycle_announce_end(END_STEPPED_ASIDE, 0);
    lifecycle_exit_thread(0);
    bound_threads_add_caller();
}

static bool is_only_thread(void)
{
    return threads_count() <= (current_thread ? 1U : 0U);
}

// It shares the agent's memory with its parent, which the restriction does not concern.
static bool is_vfork_child(void)
{
    return process_is_active() && !process_is_ours();
}

static void step_aside(const char *reason, const struct call_set *barred, bool is_for_all_threads)
{
    if (process_is_active() && !is_for_all_threads && !is_only_thread()) {
        leave_thread(reason);
        return;
    }
    leave_process(reason);
    calls_bar(barred);
}

struct judgement {
    const struct sock_fprog *program;
    struct call_set barred;  // not to be made
    struct call_set failing; // those, and the ones that only fail
    bool keeps_dump_open;
};

static unsigned vital_uses(void)
{
    return CALL_VITAL | (arch_reads_thread_pointer ? 0 : CALL_FOR_POINTER);
}

// Most calls that only fail are still made, since they may not fail with their real arguments.
static void judge(void *argument)
{
    struct judgement *judgement = argument;
    for (size_t row = 0; row < call_count; row++) {
        const struct call *call = &calls[row];
        enum filter_verdict verdict = filter_judge(judgement->program, call);
        if (verdict == FILTER_ALLOWS || (verdict == FILTER_LACKS && call->number == SYS_clone3))
            continue;
        call_set_add(&judgement->failing, row);
        if (verdict == FILTER_HARMS || call->uses & (vital_uses() | CALL_FOR_ERRAND | CALL_TO_WAKE))
            call_set_add(&judgement->barred, row);
    }
}

// Among other threads, files are opened by an errand.
static const struct call *obstacle_to_opening(const struct judgement *judgement)
{
    return call_set_find(&judgement->failing,
                         CALL_TO_OPEN | (descriptors_are_shared() ? CALL_FOR_ERRAND : 0));
}

static void look_for_dump(void *argument)
{
    struct judgement *judgement = argument;
    store_lock();
    judgement->keeps_dump_open = dump_file_descriptor() >= 0;
    store_unlock();
}

// Bars go first, so that no other thread opens an event anew.
static void do_without(void *argument)
{
    struct judgement *judgement = argument;
    bool loses_perf = call_set_find(&judgement->failing, CALL_FOR_PERF);
    if (loses_perf)
        calls_bar_perf();
    // Later, it might get no memory.
    cfi_start();
    calls_bar(&judgement->barred);
    store_lock();
    FOR_EACH_THREAD (thread)
        if (loses_perf)
            perf_timer_stop(thread);
    store_unlock();
}

static void wait_for_others(void *unused)
{
    (void)unused;
    quiet_wait_for_others();
}

static void tell(enum news news, const struct call *call, const char *consequence)
{
    if (call && is_news(news))
        log_note(TOPIC_SETUP, FORBIDS ", so %s", call->name, consequence);
}

static void adapt(struct judgement *judgement, bool is_for_all_threads)
{
    const struct call_set *failing = &judgement->failing;
    tell(NEWS_NO_FOLLOWING, call_set_find(failing, CALL_TO_FOLLOW),
         "new threads and forks may not be sampled");
    if (process_records(EVENT_WALL))
        tell(NEWS_NO_WALL, call_set_find(failing, CALL_FOR_HELPER | CALL_TO_OPEN),
             "blocked time may have no stacks from then on, or count as running");
    const struct call *opening = obstacle_to_opening(judgement);
    tell(NEWS_NO_OPENING, opening,
         "the agent cannot open files; the profile ends early if the program closes the dump");
    if (opening)
        lifecycle_announce_end(END_STEPPED_ASIDE, 0);
    if (call_set_find(&judgement->barred, CALL_TO_WAKE))
        ring_waits_suspend();
    shelter_run(do_without, judgement);
    // One of them may have passed the check, and be about to make a barred call.
    if (is_for_all_threads && !is_only_thread() && !call_set_is_empty(&judgement->barred))
        shelter_run(wait_for_others, NULL);
}

// This thread can make no call to stop the others' timers, so their ticks only return.
static void abandon_process(void)
{
    calls_leave_process();
    process_set_active(false);
    calls_bar(inherited_filter_calls());
}

static void retire_writer(void *unused)
{
    (void)unused;
    store_lock();
    writer_retire();
    store_unlock();
}

static bool before_filter(const struct sock_fprog *program, bool is_for_all_threads)
{
    struct judgement judgement = {.program = program};
    bool is_aside = agent_has_stepped_aside();
    if (is_aside)
        judge(&judgement);
    else
        shelter_run(judge, &judgement);
    if (inherited_filter_binds_vfork_child()) {
        inherited_filter_add_in_vfork_child(&judgement.barred);
        return false;
    }
    if (is_vfork_child()) {
        tell(NEWS_NO_EXEC, inherited_filter_obstacle(&judgement.barred),
             "programs that it executes are not profiled");
        if (!inherited_filter_add_in_vfork_child(&judgement.barred))
            inherited_filter_add(&judgement.barred);
        return false;
    }
    inherited_filter_add(&judgement.barred);
    if (is_aside && (is_for_all_threads || !bound_threads_exist()))
        abandon_process();
    if (is_aside)
        return false;
    const struct call *lacking = call_set_find(&judgement.barred, vital_uses());
    bool loses_all = lacking && (is_for_all_threads || is_only_thread());
    if (process_is_active() && !loses_all)
        tell(NEWS_NO_EXEC, inherited_filter_obstacle(&judgement.barred),
             "programs that it executes are not profiled");

    if (!lacking && process_is_active() && obstacle_to_opening(&judgement)) {
        lifecycle_before_confinement();
        shelter_run(look_for_dump, &judgement);
        lacking = judgement.keeps_dump_open ? NULL : obstacle_to_opening(&judgement);
    }
    if (lacking) {
        char reason[REASON_SIZE];
        text_format(reason, sizeof reason, FORBIDS, lacking->name);
        step_aside(reason, &judgement.barred, is_for_all_threads);
        return false;
    }
    if (!process_is_active()) {
        calls_bar(&judgement.barred);
        return false;
    }
    // Started again, the agent's thread is under the filter like any other.
    bool had_own_thread = (is_for_all_threads || is_only_thread()) && lifecycle_pause_own_thread();
    if (had_own_thread && call_set_find(&judgement.failing, CALL_FOR_WRITER | CALL_FOR_ERRAND |
                                                                CALL_FOR_HELPER | CALL_TO_OPEN))
        shelter_run(retire_writer, NULL);
    adapt(&judgement, is_for_all_threads);
    return had_own_thread;
}

// A library's constructor, or its fork handler, may run before the agent's.
// False for an attached agent, which just leaves.
static bool catch_up(void)
{
    lifecycle_start();
    lifecycle_catch_up_with_fork();
    watcher_thread_dismiss();
    return !process.is_attached;
}

bool restrictions_before_filter(const struct sock_fprog *program, bool is_for_all_threads)
{
    int saved_errno = errno;
    bool had_own_thread = catch_up() && before_filter(program, is_for_all_threads);
    errno = saved_errno;
    return had_own_thread;
}

void restrictions_before_strict_mode(void)
{
    struct call_set all;
    memset(&all, 0xff, sizeof all);
    bool stays = catch_up();
    // The mode forbids reading the time stamp counter too.
    clock_avoid_vdso();
    if (stays && !agent_has_stepped_aside() && !is_vfork_child())
        step_aside("the program entered seccomp's strict mode", &all, false);
}

// The thread stays in the list, since the agent can still work in it while the selector allows.
void restrictions_before_dispatch(const volatile char *selector)
{
    if (!catch_up() || bound_threads_include_caller() || is_vfork_child())
        return;
    if (process_is_active() && current_thread) {
        shelter_run(stop_own_timers, NULL);
        if (is_news(NEWS_DISPATCH)) {
            log_note(TOPIC_SETUP,
                     "the program turned on Syscall User Dispatch, which would take the agent's "
                     "system calls; a thread's time is [unsampled] for as long as it has that on");
            lifecycle_announce_end(END_STEPPED_ASIDE, 0);
        }
    }
    calls_bar_thread(selector ? selector : &by_dispatch);
}

static void restart_own_timer(void *unused)
{
    (void)unused;
    store_lock();
    ledger_settle_thread(current_thread);
    posix_timer_start(current_thread);
    store_unlock();
}

void restrictions_after_dispatch(void)
{
    if (!calls_thread_selector() || bound_threads_include_caller())
        return;
    calls_bar_thread(NULL);
    if (process_is_ours() && current_thread && current_thread->timers.posix_id < 0)
        shelter_run(restart_own_timer, NULL);
}

// The next tick opens another event.
void restrictions_before_perf_off(void)
{
    if (current_thread && process_is_ours())
        perf_timer_stop(current_thread);
}

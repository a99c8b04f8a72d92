#include "control/control.h"

#include "control/writer.h"
#include "os/clock.h"
#include "os/descriptors.h"
#include "os/log.h"
#include "output/backlog.h"
#include "output/budget.h"
#include "output/dump_file.h"
#include "output/flush.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

#define POLL_NS (100 * MILLISECOND)
#define NEVER UINT64_MAX

// What is to be done at the dump. Each kind of write covers those before it.
enum chore {
    POLL = 1 << 0,
    ANNOUNCE = 1 << 1,
    WRITE_BACKLOG = 1 << 2,
    WRITE_RINGS = 1 << 3,
    WRITE_EVERYTHING = 1 << 4, // in one go, however long that takes
    WRITE_END = 1 << 5,
    WRITES = ANNOUNCE | WRITE_BACKLOG | WRITE_RINGS | WRITE_EVERYTHING | WRITE_END,
};

static _Atomic uint64_t next_attention;
// Under the store lock.
static uint64_t next_poll, next_flush, next_attempt;
static uint64_t run_word, own_word; // the last requests through the dump and through the API
static bool dump_says_paused, log_says_paused;
static void (*before_switch)(void);
static unsigned chores;
static struct {
    enum end_kind kind;
    int exit_status;
    unsigned waiters;
    bool is_pending, is_written;
} ending;

struct orders {
    bool paused;
    uint64_t next_change; // by the schedule
};

// Control words order by time, so the latest is the largest.
static struct orders orders_at(uint64_t now)
{
    const struct config *config = &process.config;
    uint64_t start = process.run.start_monotonic_ns + config->delay_ns;
    uint64_t word = max_u64(run_word, control_word(0, config->paused || config->delay_ns));
    if (now >= start && (config->delay_ns || !config->paused))
        word = max_u64(word, control_word(start, false));
    // Each resumption of the run lasts for the duration.
    uint64_t end =
        config->duration_ns ? (word & 1 ? start : word >> 1) + config->duration_ns : NEVER;
    if (now >= end)
        word = max_u64(word, control_word(end, true));
    return (struct orders){max_u64(word, own_word) & 1,
                           min_u64(now < start ? start : NEVER, now < end ? end : NEVER)};
}

static void schedule_flush(uint64_t now)
{
    const struct config *config = &process.config;
    uint64_t interval = config->flush_ns;
    // Each rotated file should hold its own period's samples.
    if (config->rotate_ns)
        interval = min_u64(interval, config->rotate_ns / 2);
    next_flush = config->overwrite ? NEVER : now + min_u64(interval, NEVER - now);
}

static void switch_sampling(bool paused)
{
    ledger_book_process_time();
    FOR_EACH_THREAD (thread)
        ledger_settle_thread(thread);
    if (before_switch)
        before_switch();
    atomic_store(&process.is_paused, paused);
    FOR_EACH_THREAD (thread) {
        // Each stretch of sampling is accounted for like a thread of its own, which may be short.
        thread->timers.has_sampled = false;
        perf_timer_stop(thread);
        posix_timer_arm(thread);
    }
}

// Left to a thread of the host's, as the agent's own cannot reach its standard error.
static void print_news(void)
{
    if (descriptors_are_private())
        return;
    log_print_delayed();
    if (log_says_paused != process_is_paused())
        log_debug("process %d %s", process.pid, log_says_paused ? "resumed" : "paused");
    log_says_paused = process_is_paused();
}

// Returns whether sampling was switched.
static bool obey(uint64_t now)
{
    struct orders orders = orders_at(now);
    bool switches = orders.paused != process_is_paused();
    if (switches)
        switch_sampling(orders.paused);
    atomic_store(&next_attention, min_u64(min_u64(next_flush, next_poll), orders.next_change));
    return switches;
}

// A flight recorder is flushed only when someone wants all of it.
static unsigned ring_chore(void)
{
    return process.config.overwrite ? WRITE_EVERYTHING : WRITE_RINGS;
}

// Whoever paused the run wants to look at it. For a flight recorder that is the only way in.
static void obey_and_show(uint64_t now)
{
    if (obey(now) && (process.config.overwrite ? process_is_paused() : next_flush != NEVER))
        chores |= ring_chore();
}

static bool write_for(unsigned taken)
{
    if (taken & WRITE_END)
        return flush_end(ending.kind, ending.exit_status);
    if (taken & WRITE_EVERYTHING)
        return flush_all();
    if (taken & WRITE_RINGS)
        return flush_within_budget();
    return taken & WRITE_BACKLOG ? flush_ended(NULL) : flush_start();
}

// For whoever has the dump. Does those of the chores that are `allowed`, and takes the store lock
// only between its accesses. Nothing follows an end, since exit or exec would cut it short.
static void do_chores(unsigned allowed)
{
    store_lock();
    unsigned taken = chores & allowed & (ending.waiters ? WRITE_END : ~0U);
    taken = process_is_active() ? taken : 0;
    chores &= ~taken;
    bool was_paused = process_is_paused();
    store_unlock();

    bool is_written = taken & WRITES && write_for(taken);
    uint64_t word = taken & POLL ? dump_file_control_word(is_written) : 0;

    store_lock();
    uint64_t now = clock_now();
    if (taken >= WRITE_RINGS) {
        dump_says_paused = is_written ? was_paused : dump_says_paused;
        next_attempt = is_written ? 0 : now + POLL_NS;
        schedule_flush(now);
    }
    if (taken & WRITE_END) {
        ending.is_written = is_written;
        ending.is_pending = chores & WRITE_END;
    } else if (taken & POLL) {
        run_word = word;
        obey_and_show(now);
    }
    store_unlock();
}

// The second round is for the flush that a pause brings about.
static void do_all_chores(void)
{
    do_chores(~0U);
    do_chores(WRITE_RINGS | WRITE_EVERYTHING);
}

static unsigned chores_within_budget(void)
{
    uint64_t now = clock_now();
    return (budget_allows(ACCESS_WRITE, now) ? WRITES : 0) |
           (budget_allows(ACCESS_POLL, now) ? POLL : 0);
}

// What cannot be done now stays on the list, and is tried again with the next poll.
static void see_to_chores(void)
{
    if (!chores || writer_hand_over(false))
        return;
    for (unsigned allowed;
         process_is_active() && !ending.waiters && chores & (allowed = chores_within_budget());)
        do_chores(allowed);
}

void control_call_before_switch(void (*listener)(void))
{
    before_switch = listener;
}

// With the writer thread, fork() does not wait for the disk: the child goes by its parent's word
// until its first tick asks.
static bool starts_in_background(bool is_fork_child)
{
    return is_fork_child && process.config.writer == WRITER_THREAD;
}

void control_start(bool is_fork_child)
{
    chores = 0;
    memset(&ending, 0, sizeof ending);
    writer_start(do_all_chores);
    bool polls =
        !is_fork_child || (!starts_in_background(is_fork_child) && chores_within_budget() & POLL);
    if (polls)
        run_word = dump_file_control_word(false);
    uint64_t now = clock_now();
    dump_says_paused = log_says_paused = orders_at(now).paused;
    atomic_store(&process.is_paused, dump_says_paused);
    next_attempt = 0;
    next_poll = polls ? now + POLL_NS : now;
    schedule_flush(now);
    obey(now);
}

void control_announce(bool is_fork_child)
{
    if (starts_in_background(is_fork_child) ||
        (is_fork_child && !(chores_within_budget() & ANNOUNCE)))
        chores |= ANNOUNCE;
    else
        flush_start();
}

static void attend(uint64_t now)
{
    // A paused process writes nothing new, or empty files would push the last samples out of
    // rotation.
    if (now >= next_flush) {
        if (!process_is_paused() || !dump_says_paused || flush_has_samples()) {
            if (chores & WRITE_RINGS && !budget_allows(ACCESS_WRITE, now))
                budget_postpone_flush();
            chores |= WRITE_RINGS;
        }
        schedule_flush(now);
    }
    if (now >= next_poll) {
        chores |= POLL;
        next_poll = now + POLL_NS;
    }
    obey_and_show(now);
    see_to_chores();
    print_news();
}

bool control_is_due(uint64_t now)
{
    return now >= atomic_load_explicit(&next_attention, memory_order_relaxed);
}

void control_attend(uint64_t now)
{
    if (!control_is_due(now) || !store_try_lock())
        return;
    if (process_is_active())
        attend(now);
    store_unlock();
}

static void flush_within_reason(void)
{
    if (process_is_active() && clock_now() >= next_attempt) {
        chores |= WRITE_RINGS;
        see_to_chores();
    }
}

static void flush_at_any_cost(void)
{
    store_lock();
    chores |= WRITE_EVERYTHING;
    if (!writer_hand_over(true))
        do_chores(WRITES);
    store_unlock();
}

void control_flush_early(bool insists)
{
    if (insists) {
        flush_at_any_cost();
    } else if (store_try_lock()) {
        flush_within_reason();
        store_unlock();
    }
}

void control_make_room(struct thread *thread, bool may_wait)
{
    if (may_wait)
        store_lock();
    else if (!store_try_lock())
        return;
    flush_within_reason();
    // The spare ring's samples are those of many threads, which an entry cannot describe.
    if (ring_is_half_full(&thread->ring) && thread != threads_spare(false))
        backlog_add(thread);
    store_unlock();
}

void control_open_dump(void)
{
    chores |= POLL;
    see_to_chores();
}

void control_end_thread(struct thread *thread)
{
    flush_forget_thread(thread);
    if (!process_is_active() || !thread->has_samples ||
        (thread->is_announced && thread_rings_are_empty(thread)))
        return;
    bool writes_now =
        process.config.writer == WRITER_INLINE && chores_within_budget() & WRITE_BACKLOG;
    if (writes_now && flush_ended(thread) && thread_rings_are_empty(thread))
        return;
    backlog_add(thread);
    FOR_EACH_RING (ring, thread)
        ledger_add_lost(ring_count_rest(ring));
    if (!writes_now) {
        chores |= WRITE_BACKLOG;
        see_to_chores();
    }
}

bool control_end(enum end_kind kind, int exit_status)
{
    uint64_t began = clock_now();
    bool is_answered = true;
    ending.kind = kind;
    ending.exit_status = exit_status;
    ending.is_pending = true;
    ending.waiters++;
    chores |= WRITE_END;
    while (ending.is_pending && is_answered && process_is_active()) {
        if (chores & WRITE_END && !writer_hand_over(true))
            do_chores(WRITE_END);
        else
            is_answered = writer_wait(began);
    }
    // An errand that outlived the host's last thread would give the process its exit status.
    if (is_answered)
        writer_wait_until_alone(began);
    else
        log_warn(TOPIC_WRITER, "the disk of %s does not answer; the last samples are lost",
                 dump_file_path());
    ending.waiters--;
    chores &= WRITE_END;
    print_news();
    return is_answered && ending.is_written;
}

void control_request(bool paused)
{
    store_lock();
    uint64_t now = clock_now();
    own_word = control_word(now, paused);
    // A program may do this often, and so often that no tick finds it sampling.
    if (process_is_active()) {
        obey(now);
        print_news();
        control_attend(now);
    }
    store_unlock();
}

#include "control/control.h"

#include "os/clock.h"
#include "os/log.h"
#include "output/dump_file.h"
#include "output/flush.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

#define POLL_NS (100 * MILLISECOND)
#define NEVER UINT64_MAX

static _Atomic uint64_t next_attention;
// Under the store lock.
static uint64_t next_poll, next_flush, next_attempt;
static uint64_t run_word, own_word; // the last requests through the dump and through the API
static bool dump_says_paused;
static void (*before_switch)(void);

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

static void flush(uint64_t now)
{
    if (flush_all())
        dump_says_paused = process_is_paused();
    else
        next_attempt = now + POLL_NS;
    schedule_flush(now);
}

// A paused process writes nothing new, or empty files would push the last samples out of rotation.
static bool flush_if_due(uint64_t now)
{
    if (now < next_flush)
        return false;
    bool has_news = !process_is_paused() || !dump_says_paused || flush_has_samples();
    (has_news ? flush : schedule_flush)(now);
    return has_news;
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
    log_debug("process %d %s", process.pid, paused ? "paused" : "resumed");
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

void control_call_before_switch(void (*listener)(void))
{
    before_switch = listener;
}

void control_start(void)
{
    run_word = dump_file_control_word(false);
    uint64_t now = clock_now();
    dump_says_paused = orders_at(now).paused;
    atomic_store(&process.is_paused, dump_says_paused);
    next_attempt = 0;
    next_poll = now + POLL_NS;
    schedule_flush(now);
    obey(now);
}

static void attend(uint64_t now)
{
    bool has_flushed = flush_if_due(now);
    if (now >= next_poll) {
        run_word = dump_file_control_word(has_flushed);
        next_poll = now + POLL_NS;
    }
    // Whoever paused the run wants to look at it. For a flight recorder that is the only way in.
    if (obey(now) && (process.config.overwrite ? process_is_paused() : next_flush != NEVER))
        flush(now);
}

void control_attend(uint64_t now)
{
    if (now < atomic_load_explicit(&next_attention, memory_order_relaxed) || !store_try_lock())
        return;
    if (process_is_active())
        attend(now);
    store_unlock();
}

void control_flush_early(bool may_wait)
{
    if (may_wait)
        store_lock();
    else if (!store_try_lock())
        return;
    uint64_t now = clock_now();
    if (process_is_active() && now >= next_attempt)
        flush(now);
    store_unlock();
}

void control_request(bool paused)
{
    store_lock();
    uint64_t now = clock_now();
    own_word = control_word(now, paused);
    // A program may do this often, and so often that no tick finds it sampling.
    if (process_is_active()) {
        obey(now);
        control_attend(now);
    }
    store_unlock();
}

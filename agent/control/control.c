#include "control/control.h"

#include "events/wall_thread.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "os/log.h"
#include "output/dump_file.h"
#include "output/flush.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"

#define POLL_NS (100 * MILLISECOND)
// Often enough for a reader to see that a paused process lives.
#define PAUSED_FLUSH_NS (10 * SECOND)
#define NEVER UINT64_MAX

static _Atomic uint64_t next_attention;
// Under the store lock.
static uint64_t next_flush, next_attempt, own_request;

// Control words order by time, so the latest is the largest.
static bool should_be_paused(uint64_t now, uint64_t word, uint64_t *next_change)
{
    const struct config *config = &process.config;
    uint64_t start = process.run.start_monotonic_ns + config->delay_ns;
    uint64_t end = config->duration_ns ? start + config->duration_ns : NEVER;
    uint64_t scheduled = control_word(0, config->paused || config->delay_ns);
    if (now >= end)
        scheduled = control_word(end, true);
    else if (now >= start && config->delay_ns)
        scheduled = control_word(start, false);
    *next_change = now < start ? start : now < end ? end : NEVER;
    return max_u64(scheduled, max_u64(word, own_request)) & 1;
}

static void schedule_flush(uint64_t now)
{
    uint64_t interval = process.config.flush_ns;
    bool is_periodic = !process.config.overwrite && interval != FLUSH_AT_EXIT;
    // Each rotated file should hold its own period's samples.
    if (process.config.rotate_ns && !process.config.overwrite) {
        interval = min_u64(interval, process.config.rotate_ns / 2);
        is_periodic = true;
    }
    if (process_is_paused())
        interval = max_u64(interval, PAUSED_FLUSH_NS);
    next_flush = is_periodic ? now + min_u64(interval, NEVER - now) : NEVER;
}

static void flush(uint64_t now)
{
    if (!flush_all())
        next_attempt = now + POLL_NS;
    schedule_flush(now);
}

static void switch_sampling(bool paused, uint64_t now)
{
    ledger_book_process_time();
    FOR_EACH_THREAD (thread)
        ledger_settle_thread(thread);
    wall_watch_before_switch();
    atomic_store(&process.is_paused, paused);
    wall_thread_wake();
    FOR_EACH_THREAD (thread) {
        perf_timer_stop(thread);
        posix_timer_arm(thread);
    }
    log_debug("process %d %s", process.pid, paused ? "paused" : "resumed");
    if (next_flush != NEVER)
        flush(now);
}

static void obey(uint64_t now, uint64_t word)
{
    uint64_t next_change;
    bool paused = should_be_paused(now, word, &next_change);
    if (paused != process_is_paused())
        switch_sampling(paused, now);
    atomic_store(&next_attention, min_u64(min_u64(next_flush, next_change), now + POLL_NS));
}

void control_start(void)
{
    uint64_t now = clock_now(), next_change;
    atomic_store(&process.is_paused,
                 should_be_paused(now, dump_file_control_word(false), &next_change));
    next_attempt = 0;
    schedule_flush(now);
    atomic_store(&next_attention, min_u64(min_u64(next_flush, next_change), now + POLL_NS));
}

void control_attend(uint64_t now)
{
    if (now < atomic_load_explicit(&next_attention, memory_order_relaxed) || !store_try_lock())
        return;
    if (process_is_active()) {
        bool flushes = now >= next_flush;
        if (flushes)
            flush(now);
        obey(now, dump_file_control_word(flushes));
    }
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
    own_request = control_word(now, paused);
    if (process_is_active())
        obey(now, 0);
    store_unlock();
}

#include "store/ledger.h"

#include "os/clock.h"
#include "store/process.h"

enum {
    MAX_ROUTINES = 128
};

struct ledger ledger;

static uint64_t booked_cpu_clock_ns;
static size_t routine_count;
static struct {
    frame_t routine;
    uint64_t cpu_ns;
} uncovered[MAX_ROUTINES];

void ledger_add_lost(struct tally lost)
{
    ledger.lost_samples += lost.samples;
    ledger.lost_frees += lost.frees;
    ledger.lost_cpu_ns += lost.cpu_ns;
}

void ledger_add_overwritten(struct tally overwritten)
{
    ledger.overwritten_samples += overwritten.samples;
    ledger.lost_frees += overwritten.frees;
    ledger.overwritten_cpu_ns += overwritten.cpu_ns;
}

uint64_t ledger_account_until(struct thread *thread, uint64_t cpu_ns)
{
    uint64_t before = atomic_load(&thread->timers.accounted_ns);
    while (before < cpu_ns &&
           !atomic_compare_exchange_weak(&thread->timers.accounted_ns, &before, cpu_ns))
        continue;
    return excess_u64(cpu_ns, before);
}

void ledger_reset(uint64_t cpu_clock_ns)
{
    memset(&ledger, 0, sizeof ledger);
    booked_cpu_clock_ns = cpu_clock_ns;
    routine_count = 0;
}

void ledger_book_process_time(void)
{
    uint64_t spent = excess_u64(clock_read(CLOCK_PROCESS_CPUTIME_ID), booked_cpu_clock_ns);
    booked_cpu_clock_ns += spent;
    *(process_is_paused() ? &ledger.paused_cpu_ns : &ledger.active_cpu_ns) += spent;
}

void ledger_settle_thread(struct thread *thread)
{
    uint64_t cpu_ns = ledger_account_until(thread, clock_read(thread_cpu_clock(thread->tid)));
    if (!cpu_ns || process_is_paused() || !process_records(EVENT_CPU))
        return;
    size_t i = 0;
    while (i < routine_count && uncovered[i].routine != thread->routine)
        i++;
    // More than a few periods was not missed by chance: the timer or its signal was out of action.
    bool is_chance =
        thread->timers.posix_id >= 0 && cpu_ns <= 16 * process.tick_ns + process.period_ns;
    if (!is_chance || i == MAX_ROUTINES) {
        ledger.unsampled_cpu_ns += cpu_ns;
    } else if (i < routine_count) {
        uncovered[i].cpu_ns += cpu_ns;
    } else {
        uncovered[routine_count].routine = thread->routine;
        uncovered[routine_count++].cpu_ns = cpu_ns;
    }
}

#define FOR_EACH_DIFFERENCE(apply)                                                           \
    apply(active_cpu_ns) apply(paused_cpu_ns) apply(threads_started) apply(unsampled_cpu_ns) \
        apply(overhead_cpu_ns) apply(lost_samples) apply(lost_cpu_ns) apply(lost_frees)      \
            apply(overwritten_samples) apply(overwritten_cpu_ns)

struct status_record ledger_take_status(uint64_t now)
{
    ledger_book_process_time();
    struct status_record status = {.timestamp = now,
                                   .cpu_clock_ns = booked_cpu_clock_ns,
                                   .paused = process_is_paused(),
                                   .timer_sources = ledger.timer_sources};
#define TAKE(field) status.field = atomic_exchange(&ledger.field, 0);
    FOR_EACH_DIFFERENCE(TAKE)
    return status;
}

void ledger_return_status(const struct status_record *status)
{
#define RETURN(field) ledger.field += status->field;
    FOR_EACH_DIFFERENCE(RETURN)
}

bool ledger_take_uncovered(frame_t *routine, uint64_t *cpu_ns)
{
    if (routine_count == 0)
        return false;
    *routine = uncovered[--routine_count].routine;
    *cpu_ns = uncovered[routine_count].cpu_ns;
    return true;
}

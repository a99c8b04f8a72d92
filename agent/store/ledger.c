#include "store/ledger.h"

#include "os/cgroup.h"
#include "os/clock.h"
#include "os/page.h"
#include "os/resident.h"
#include "store/process.h"

// A quota works in periods of about this length, so a shorter process need not look.
#define FIRST_CGROUP_LOOK_NS (50 * MILLISECOND)
#define NO_QUOTA_LOOK_NS (10 * SECOND)
#define RESIDENT_LOOK_NS (10 * MILLISECOND)

enum {
    // Without a sample for more than so many ticks, the timer or its signal was out of action.
    CHANCE_TICKS = 16,
    // perf leaves only time in the kernel, which is no longer what the stacks before it show.
    CHANCE_TICKS_BESIDE_PERF = 3,
    MAX_ROUTINES = 128
};

struct ledger ledger;

static uint64_t booked_cpu_clock_ns, booked_system_ns, peak_resident_kib, next_cgroup_look;
static uint64_t booked_sleeps, first_anonymous_kib, next_resident_look;
static size_t routine_count;
static BULKY struct {
    frame_t routine;
    uint64_t cpu_ns;
} uncovered[MAX_ROUTINES];

void ledger_add_lost(struct sample_counts lost)
{
    ledger.lost_samples += lost.samples;
    ledger.lost_frees += lost.frees;
    ledger.lost_cpu_ns += lost.cpu_ns;
}

void ledger_add_overwritten(struct sample_counts overwritten)
{
    ledger.overwritten_samples += overwritten.samples;
    ledger.lost_frees += overwritten.frees;
    ledger.overwritten_cpu_ns += overwritten.cpu_ns;
}

void ledger_add_unsampled(uint64_t cpu_ns)
{
    if (process_records(EVENT_CPU))
        ledger.unsampled_cpu_ns += cpu_ns;
}

uint64_t ledger_account_until(struct thread *thread, uint64_t cpu_ns)
{
    uint64_t before = atomic_load(&thread->timers.accounted_ns);
    while (before < cpu_ns &&
           !atomic_compare_exchange_weak(&thread->timers.accounted_ns, &before, cpu_ns))
        continue;
    return excess_u64(cpu_ns, before);
}

static struct rusage usage_of(int who)
{
    struct rusage usage = {0};
    sys(getrusage, who, &usage);
    return usage;
}

static uint64_t cpu_time_of(const struct rusage *usage)
{
    return timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
}

void ledger_open(bool is_forked, struct process_record *ret)
{
    struct rusage children = is_forked ? (struct rusage){0} : usage_of(RUSAGE_CHILDREN);
    memset(&ledger, 0, sizeof ledger);
    routine_count = 0;
    next_cgroup_look = clock_now() + FIRST_CGROUP_LOOK_NS;
    booked_cpu_clock_ns = is_forked ? 0 : clock_read(CLOCK_PROCESS_CPUTIME_ID);
    struct rusage own = is_forked ? (struct rusage){0} : usage_of(RUSAGE_SELF);
    booked_system_ns = timeval_ns(own.ru_stime);
    booked_sleeps = (uint64_t)own.ru_nvcsw;
    first_anonymous_kib = process_records(EVENT_ALLOC) ? resident_read().anonymous_kib : 0;
    ret->cpu_clock_ns = booked_cpu_clock_ns;
    ret->system_clock_ns = booked_system_ns;
    ret->children_clock_ns = cpu_time_of(&children);
}

void ledger_book_process_time(void)
{
    struct rusage usage = usage_of(RUSAGE_SELF);
    uint64_t spent = excess_u64(clock_read(CLOCK_PROCESS_CPUTIME_ID), booked_cpu_clock_ns);
    uint64_t in_system = excess_u64(timeval_ns(usage.ru_stime), booked_system_ns);
    booked_cpu_clock_ns += spent;
    booked_system_ns += in_system;
    peak_resident_kib = (uint64_t)usage.ru_maxrss;
    uint64_t sleeps = excess_u64((uint64_t)usage.ru_nvcsw, booked_sleeps);
    booked_sleeps += sleeps;
    ledger.sleeps += process_is_paused() ? 0 : sleeps;
    *(process_is_paused() ? &ledger.paused_cpu_ns : &ledger.active_cpu_ns) += spent;
    ledger.active_system_ns += process_is_paused() ? 0 : in_system;
}

void ledger_book_thread_start(uint64_t cpu_ns)
{
    if (process_is_paused() || !process_records(EVENT_CPU))
        return;
    ledger.unsampled_cpu_ns += cpu_ns;
    ledger.thread_start_ns += cpu_ns;
}

void ledger_settle_thread(struct thread *thread)
{
    uint64_t cpu_ns = ledger_account_until(thread, clock_read(thread_cpu_clock(thread->tid)));
    thread->timers.step.owed_ns = 0;
    if (!cpu_ns || process_is_paused() || !process_records(EVENT_CPU))
        return;
    size_t i = 0;
    while (i < routine_count && uncovered[i].routine != thread->routine)
        i++;
    uint64_t ticks = thread->timers.last_perf_signal ? CHANCE_TICKS_BESIDE_PERF : CHANCE_TICKS;
    bool is_chance =
        thread->timers.posix_id >= 0 && cpu_ns <= ticks * process.tick_ns + process.period_ns;
    if (!is_chance || i == MAX_ROUTINES) {
        ledger.unsampled_cpu_ns += cpu_ns;
    } else if (i < routine_count) {
        uncovered[i].cpu_ns += cpu_ns;
    } else {
        uncovered[routine_count].routine = thread->routine;
        uncovered[routine_count++].cpu_ns = cpu_ns;
    }
}

static void read_cgroup(uint64_t now, struct status_record *status)
{
    if (now < next_cgroup_look)
        return;
    struct cgroup_counts counts = cgroup_read_counts();
    next_cgroup_look = now + (counts.id ? FIRST_CGROUP_LOOK_NS : NO_QUOTA_LOOK_NS);
    status->cgroup = counts.id;
    status->cgroup_periods = counts.periods;
    status->cgroup_throttled_periods = counts.throttled_periods;
}

static void read_resident(uint64_t now, struct status_record *status)
{
    struct resident_sizes sizes = resident_read();
    next_resident_look = now + RESIDENT_LOOK_NS;
    status->resident_kib = sizes.total_kib;
    status->anonymous_kib = sizes.anonymous_kib;
    status->highest_resident_kib = sizes.highest_kib;
    status->first_anonymous_kib = first_anonymous_kib;
}

struct status_record ledger_take_status(uint64_t now, bool is_last)
{
    ledger_book_process_time();
    struct rusage children = usage_of(RUSAGE_CHILDREN);
    struct status_record status = {
        .timestamp = now,
        .cpu_clock_ns = booked_cpu_clock_ns,
        .paused = process_is_paused(),
        .timer_sources = ledger.timer_sources,
        .system_clock_ns = booked_system_ns,
        .children_clock_ns = cpu_time_of(&children),
        .children_system_ns = timeval_ns(children.ru_stime),
        .parent_pid = (uint64_t)sys(getppid),
        .peak_resident_kib = peak_resident_kib,
    };
    read_cgroup(now, &status);
    if (process_records(EVENT_ALLOC) && (now >= next_resident_look || is_last))
        read_resident(now, &status);
#define TAKE(field) status.field = atomic_exchange(&ledger.field, 0);
    LEDGER_COUNTS(TAKE)
    return status;
}

void ledger_return_status(const struct status_record *status)
{
#define RETURN(field) ledger.field += status->field;
    LEDGER_COUNTS(RETURN)
}

bool ledger_take_uncovered(frame_t *routine, uint64_t *cpu_ns)
{
    if (routine_count == 0)
        return false;
    *routine = uncovered[--routine_count].routine;
    *cpu_ns = uncovered[routine_count].cpu_ns;
    return true;
}

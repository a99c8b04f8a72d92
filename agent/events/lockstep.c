#include "events/lockstep.h"

#include "events/spinners.h"
#include "events/stint.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "store/found_threads.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"

// Less time off the CPU than this is an interrupt, not a sleep.
#define SHORTEST_SLEEP_NS (5 * MICROSECOND)
#define LONGEST_SAMPLE_NS (60 * MICROSECOND)

enum {
    // By chance, one gap between ticks in 160,000 is this long.
    UNLIKELY_GAP_TICKS = 12,
    MOST_OWED_TICKS = 64,
    LONG_BURST_TICKS = 3,
    // perf makes each switch dearer, and so many sleeps in one tick blur any rhythm.
    MOST_SLEEPS = 48,
    WAITS_PER_LOOK = 16,
    OTHERS_PER_LOOK = 4,
    BUSY_TICKS = 3,
};

// A look that a wait has called for.
struct look {
    pid_t tid;
    bool is_in_step;
};

// A look may sleep, with all signals blocked. If the main thread did that, the kernel would give
// the process's signals to another. So while another is busy, that one looks for it.
static struct {
    _Atomic uint64_t seen_at;
    atomic_bool has_look, is_in_step;
} deputy;

static uint64_t unlikely_gap(void)
{
    return UNLIKELY_GAP_TICKS * process.tick_ns +
           2 * excess_u64(process.period_ns, process.tick_ns);
}

// Since the last call.
static struct switches take_switches(struct thread_step *step)
{
    struct switches before = step->switches, all = sys_switches();
    if (all.sleeps < 0)
        return (struct switches){0};
    step->switches = all;
    return (struct switches){all.sleeps - before.sleeps, all.preemptions - before.preemptions};
}

// Since the tick before. Asking costs a system call, so a thread that kept its CPU is spared that.
static struct switches count_switches(struct thread_step *step, uint64_t now, uint64_t ran_ns)
{
    uint64_t elapsed = now - step->last_tick_time;
    step->last_tick_time = now;
    return elapsed < ran_ns + SHORTEST_SLEEP_NS ? (struct switches){0} : take_switches(step);
}

// A thread that works for many ticks at a time may only be stopped and continued on a schedule.
// Its waits tell, if it has any.
static bool seems_in_step(struct thread_step *step, uint64_t now, uint64_t ran_ns, uint64_t sleeps)
{
    bool repeats = rhythm_repeats(&step->rhythm, now, sleeps, process.tick_ns);
    bool is_uneven = rhythm_is_uneven(&step->rhythm, ran_ns, process.period_ns);
    bool is_brief = step->ticks_awake < LONG_BURST_TICKS;
    return (repeats && is_brief) || is_uneven || ran_ns >= unlikely_gap();
}

bool lockstep_see_tick(struct thread *thread, uint64_t now, uint64_t cpu_ns)
{
    struct thread_step *step = &thread->timers.step;
    uint64_t ran_ns = excess_u64(cpu_ns, thread->timers.last_cpu_ns);
    struct switches switches = count_switches(step, now, ran_ns);
    spinners_see_tick(thread, now, cpu_ns, switches);
    // Waiting for a CPU is no sleep: it does not tie the work to the clock.
    uint64_t sleeps = (uint64_t)switches.sleeps;
    if (!perf_timer_is_on_call())
        return sleeps;
    bool is_hectic = sleeps > MOST_SLEEPS * max_u64(ran_ns, process.tick_ns) / process.tick_ns;
    if (sleeps && seems_in_step(step, now, ran_ns, sleeps) && !is_hectic)
        stint_renew(thread, cpu_ns);
    else if (stint_is_on(thread) && (cpu_ns > step->perf_until_ns || is_hectic))
        stint_end(thread);
    step->ticks_awake = sleeps ? 0 : step->ticks_awake + 1;
    return sleeps;
}

// The work that passed unseen is most likely the work that follows, so perf's samples take its
// time.
static void rescue(struct thread *thread, bool is_in_step)
{
    uint64_t cpu_ns = clock_read(thread_cpu_clock(thread->tid));
    // One that has hardly run is not worth an event.
    if (cpu_ns < process.tick_ns)
        return;
    // Ticks did find a thread that is in a long call, or blocks their signal.
    uint64_t on_its_way =
        excess_u64(clock_read(thread_tick_clock(thread->tid)), thread->timers.step.charged_ns);
    uint64_t unseen_ns = excess_u64(cpu_ns, thread->timers.accounted_ns + on_its_way);
    is_in_step |= unseen_ns >= unlikely_gap() && !stint_is_on(thread);
    if (!is_in_step || !stint_renew(thread, cpu_ns))
        return;
    uint64_t owed_ns = min_u64(unseen_ns, MOST_OWED_TICKS * process.tick_ns);
    ledger_add_unsampled(ledger_account_until(thread, excess_u64(cpu_ns, owed_ns + on_its_way)));
    thread->timers.step.owed_ns = owed_ns;
}

// The workers that a paced thread wakes are in step too, and wait in ways that no wrapper sees.
static void look_at_threads(void *argument)
{
    static const struct thread *last_seen;
    const struct look *look = argument;
    if (!store_try_lock())
        return;
    struct thread *other = threads_first();
    if (process_is_ours() && !process_is_paused()) {
        FOR_EACH_THREAD (thread) {
            if (thread->tid == look->tid)
                rescue(thread, look->is_in_step);
            if (thread == last_seen && thread->next)
                other = thread->next;
        }
        for (unsigned i = 0; other && i < OTHERS_PER_LOOK; i++, other = other->next) {
            last_seen = other;
            if (other->tid != look->tid)
                rescue(other, false);
        }
    }
    store_unlock();
}

static bool leave_to_deputy(struct look look, uint64_t now)
{
    if (look.tid != process.pid || now > deputy.seen_at + BUSY_TICKS * process.tick_ns)
        return false;
    deputy.is_in_step |= look.is_in_step;
    deputy.has_look = true;
    return true;
}

static void act_as_deputy(uint64_t now)
{
    // Busy threads would otherwise fight over the cache line.
    if (now > deputy.seen_at + process.tick_ns)
        deputy.seen_at = now;
    if (deputy.has_look && atomic_exchange(&deputy.has_look, false))
        look_at_threads(&(struct look){process.pid, atomic_exchange(&deputy.is_in_step, false)});
}

void lockstep_end_signal(struct thread *thread, uint64_t began)
{
    if (thread->tid != process.pid)
        act_as_deputy(began);
    uint64_t now = clock_now();
    // The agent's own sleeps, as in a flush, have a rhythm too.
    if (now - began > LONGEST_SAMPLE_NS) {
        take_switches(&thread->timers.step);
        now = clock_now();
    }
    spinners_end_signal(now);
}

static __attribute__((noinline)) void see_wake(void)
{
    if (!process_is_active() || process_is_paused() || !calling_thread())
        return;
    struct thread_step *step = &current_thread->timers.step;
    uint64_t now = clock_now();
    bool is_in_step = rhythm_wakes_alike(&step->rhythm, now, process.tick_ns);
    // One look for many waits, or a thread that does little else would pay for it dearly.
    step->waits++;
    if (!is_in_step && (step->waits < WAITS_PER_LOOK || now < step->next_look))
        return;
    step->waits = 0;
    step->next_look = now + unlikely_gap();
    struct look look = {current_thread->tid, is_in_step};
    // The child of a bare clone() shares its creator's variables, and so its shelter.
    if (!leave_to_deputy(look, now) && sys(gettid) == look.tid)
        shelter_run(look_at_threads, &look);
}

WITHOUT_THREAD_POINTER void lockstep_after_wait(void)
{
    if (perf_timer_is_on_call() && arch_has_libc_thread_pointer())
        see_wake();
}

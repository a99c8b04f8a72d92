#include "events/lockstep.h"

#include "os/clock.h"
#include "os/shelter.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"

// perf stays on for so much CPU time after the last sign of lockstep.
#define STINT_NS SECOND
// Less time off the CPU than this is an interrupt, not a sleep.
#define SHORTEST_SLEEP_NS (5 * MICROSECOND)
#define LONGEST_SAMPLE_NS (60 * MICROSECOND)

enum {
    // By chance, one gap between ticks in 160,000 is this long.
    UNLIKELY_GAP_TICKS = 12,
    MOST_OWED_TICKS = 64,
    LONG_BURST_TICKS = 3,
    AUDIT_AFTER_TICKS = 32,
    TICKS_PER_EXCEPTION = 12,
    AUDIT_SIGNALS = 20,
    AUDIT_SURPRISES = 5,
    MOST_AUDITS_PASSED = 6,
    // perf makes each switch dearer, and so many sleeps in one tick blur any rhythm.
    MOST_SLEEPS = 48,
    WAITS_PER_LOOK = 16,
    OTHERS_PER_LOOK = 4,
};

static uint64_t unlikely_gap(void)
{
    return UNLIKELY_GAP_TICKS * process.tick_ns +
           2 * excess_u64(process.period_ns, process.tick_ns);
}

static bool is_sampled_by_perf(const struct thread *thread)
{
    return thread->timers.perf_page && !thread->timers.is_audited;
}

// Returns whether perf has only now begun to sample the thread.
static bool call_perf(struct thread *thread, uint64_t cpu_ns)
{
    struct thread_step *step = &thread->timers.step;
    step->perf_until_ns = max_u64(step->perf_until_ns, cpu_ns + STINT_NS);
    // A thread without its timer has restricted itself, and a signal could kill it.
    if (!perf_timer_is_on_call() || is_sampled_by_perf(thread) || thread->timers.is_denied_perf ||
        thread->timers.posix_id < 0)
        return false;
    thread->timers.is_audited = false;
    return perf_timer_start(thread);
}

static void dismiss_perf(struct thread *thread)
{
    perf_timer_stop(thread);
    thread->timers.is_audited = false;
    thread->timers.step.owed_ns = 0;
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

// Waiting for a CPU is no sleep: it does not tie the work to the clock.
static uint64_t count_sleeps(struct thread *thread, uint64_t now, uint64_t ran_ns)
{
    struct thread_step *step = &thread->timers.step;
    uint64_t elapsed = now - step->last_tick_time;
    step->last_tick_time = now;
    uint64_t sleeps =
        elapsed < ran_ns + SHORTEST_SLEEP_NS ? 0 : (uint64_t)take_switches(step).sleeps;
    // Servers read the clock often too, but they sleep.
    step->clock_readings = sleeps ? 0 : step->clock_readings;
    return sleeps;
}

// The agent's own sleeps, as in a flush, have a rhythm too.
void lockstep_end_signal(struct thread *thread, uint64_t began)
{
    if (clock_now() - began > LONGEST_SAMPLE_NS)
        take_switches(&thread->timers.step);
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
    uint64_t sleeps = count_sleeps(thread, now, ran_ns);
    if (!perf_timer_is_on_call())
        return sleeps;
    bool is_hectic = sleeps > MOST_SLEEPS * max_u64(ran_ns, process.tick_ns) / process.tick_ns;
    if (sleeps && seems_in_step(step, now, ran_ns, sleeps) && !is_hectic)
        call_perf(thread, cpu_ns);
    else if (is_sampled_by_perf(thread) && (cpu_ns > step->perf_until_ns || is_hectic))
        dismiss_perf(thread);
    step->ticks_awake = sleeps ? 0 : step->ticks_awake + 1;
    return sleeps;
}

// The leaf's own address wanders even where the function does not change.
static uint64_t digest_callers(const struct sample *sample)
{
    return sample->frames_count > 2 ? sample->stack[1] * 3 + sample->stack[2] : 0;
}

static bool has_three_bits(unsigned bits)
{
    bits &= bits - 1;
    return bits & (bits - 1);
}

// A loop that spins until its next turn never sleeps. It shows as a thread that keeps reading the
// clock or, if the ticks miss that part, as one that never moves. So does any hot loop, and so a
// few signals of perf's are first asked whether they find it in the same place.
void lockstep_see_sample(struct thread *thread, const struct sample *sample)
{
    struct thread_timers *timers = &thread->timers;
    struct thread_step *step = &timers->step;
    if (!perf_timer_is_on_call())
        return;
    bool reads_clock = sample->flags & SAMPLE_READING_CLOCK;
    step->clock_readings = (uint16_t)(step->clock_readings << 1 | reads_clock);
    if (reads_clock && has_three_bits(step->clock_readings))
        call_perf(thread, timers->accounted_ns);

    uint64_t digest = digest_callers(sample);
    if (digest != step->stack_digest || is_sampled_by_perf(thread)) {
        if (step->other_stack_ticks++ <= step->same_stack_ticks / TICKS_PER_EXCEPTION)
            return;
        step->stack_digest = digest;
        step->same_stack_ticks = step->other_stack_ticks = 0;
        if (timers->is_audited)
            dismiss_perf(thread);
    } else if (++step->same_stack_ticks == (uint32_t)AUDIT_AFTER_TICKS << 3 * step->audits_passed &&
               !timers->is_denied_perf) {
        step->audit_signals = step->audit_surprises = 0;
        timers->is_audited = true;
        timers->is_audited = perf_timer_start(thread);
    }
}

void lockstep_audit(struct thread *thread, const struct sample *sample)
{
    struct thread_step *step = &thread->timers.step;
    step->audit_surprises += digest_callers(sample) != step->stack_digest;
    if (++step->audit_signals < AUDIT_SIGNALS)
        return;
    uint32_t exceptions = step->other_stack_ticks * AUDIT_SIGNALS / step->same_stack_ticks;
    if (step->audit_surprises <
        AUDIT_SURPRISES + (step->other_stack_ticks ? 3 + 2 * exceptions : 0)) {
        step->audits_passed += step->audits_passed < MOST_AUDITS_PASSED;
        dismiss_perf(thread);
        return;
    }
    // Only an audit can see this kind, and there is none under perf. So perf stays.
    ledger.in_step_cpu_ns += step->same_stack_ticks * max_u64(process.period_ns, process.tick_ns);
    call_perf(thread, UINT64_MAX - STINT_NS);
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
    is_in_step |= unseen_ns >= unlikely_gap() && !is_sampled_by_perf(thread);
    if (!is_in_step || !call_perf(thread, cpu_ns))
        return;
    uint64_t owed_ns = min_u64(unseen_ns, MOST_OWED_TICKS * process.tick_ns);
    ledger_add_unsampled(ledger_account_until(thread, excess_u64(cpu_ns, owed_ns + on_its_way)));
    thread->timers.step.owed_ns = owed_ns;
}

// The workers that a paced thread wakes are in step too, and wait in ways that no wrapper sees.
static void look_at_threads(void *is_in_step)
{
    static const struct thread *last_seen;
    if (!store_try_lock())
        return;
    struct thread *self = current_thread, *other = threads_first();
    if (process_is_ours() && !process_is_paused()) {
        rescue(self, *(bool *)is_in_step);
        FOR_EACH_THREAD (thread)
            if (thread == last_seen && thread->next)
                other = thread->next;
        for (unsigned i = 0; other && i < OTHERS_PER_LOOK; i++, other = other->next) {
            last_seen = other;
            if (other != self)
                rescue(other, false);
        }
    }
    store_unlock();
}

static __attribute__((noinline)) void see_wake(void)
{
    if (!process_is_active() || process_is_paused() || !current_thread)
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
    // The child of a bare clone() shares its creator's variables, and so its shelter.
    if (sys(gettid) == current_thread->tid)
        shelter_run(look_at_threads, &is_in_step);
}

WITHOUT_THREAD_POINTER void lockstep_after_wait(void)
{
    if (perf_timer_is_on_call() && arch_has_libc_thread_pointer())
        see_wake();
}

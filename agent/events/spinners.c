#include "events/spinners.h"

#include "events/clock_reads.h"
#include "events/stint.h"
#include "os/clock.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"

enum {
    MOST_PREEMPTIONS = 2,
    AUDIT_AFTER_TICKS = 32,
    TICKS_PER_EXCEPTION = 12,
    AUDIT_SURPRISES = 5,
    // Where some ticks found other callers too, so many more surprises are chance.
    CHANCE_SURPRISES = 3,
    SURPRISES_PER_EXPECTED = 2,
    // Each audit that is passed makes the wait for the next so many bits longer.
    AUDIT_BACKOFF_BITS = 3,
    MOST_AUDITS_PASSED = 6,
};

void spinners_end_signal(uint64_t now)
{
    clock_laps.resumed = now;
}

static void follow_turns(struct thread *thread, uint64_t cpu_ns, struct stretch stretch)
{
    struct thread_spin *spin = &thread->timers.spin;
    enum turn_verdict verdict = turns_see_tick(&spin->turns, &clock_laps, stretch, process.tick_ns);
    if (stint_is_on(thread) || !spin->turns.age_ticks)
        spin->unjudged_ns = 0;
    else
        spin->unjudged_ns += stretch.ran_ns;
    if (verdict == TURNS_IN_STEP)
        ledger.in_step_cpu_ns += spin->unjudged_ns;
    if (verdict == TURNS_IN_STEP || verdict == TURNS_SCATTERED)
        spin->unjudged_ns = 0;
    if (verdict == TURNS_IN_STEP || verdict == TURNS_SUSPECT)
        stint_renew(thread, cpu_ns);
}

// Sleepers are lockstep.c's. A periodic neighbour would lend the thread its phases, and at a low
// rate so would the tick itself, since it then preempts without a signal.
static bool is_disturbed(struct switches switches)
{
    long most = process.period_ns > process.tick_ns ? 0 : MOST_PREEMPTIONS;
    return switches.sleeps || switches.preemptions > most;
}

void spinners_see_tick(struct thread *thread, uint64_t now, uint64_t cpu_ns,
                       struct switches switches)
{
    struct thread_spin *spin = &thread->timers.spin;
    // Servers read the clock often too, but they sleep.
    if (switches.sleeps)
        spin->clock_readings = 0;
    if (perf_timer_is_wanted())
        return;
    struct stretch stretch = {.ran_ns = excess_u64(cpu_ns, thread->timers.last_cpu_ns),
                              .is_disturbed = is_disturbed(switches),
                              .was_seen_reading = spin->clock_readings != 0};
    stretch.has_all_laps = clock_reads_see_tick(now, stretch.ran_ns, turns_are_new(&spin->turns));
    follow_turns(thread, cpu_ns, stretch);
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

// Turns do not show if the work reads the clock as often as the wait, or if the reads pass no
// wrapper. Such a thread keeps being found in the clock, or else never seems to move. Nor does any
// hot loop, and so a few signals of perf's are first asked whether they find it in the same place.
void spinners_see_sample(struct thread *thread, const struct sample *sample)
{
    struct thread_timers *timers = &thread->timers;
    struct thread_spin *spin = &timers->spin;
    bool reads_clock = sample->flags & SAMPLE_READING_CLOCK;
    spin->clock_readings = (uint16_t)(spin->clock_readings << 1 | reads_clock);
    if (!perf_timer_is_on_call())
        return;
    if (reads_clock && has_three_bits(spin->clock_readings))
        stint_renew(thread, timers->accounted_ns);

    uint64_t digest = digest_callers(sample);
    uint32_t audit_at = (uint32_t)AUDIT_AFTER_TICKS << AUDIT_BACKOFF_BITS * spin->audits_passed;
    if (digest != spin->stack_digest || stint_is_on(thread)) {
        if (spin->other_stack_ticks++ <= spin->same_stack_ticks / TICKS_PER_EXCEPTION)
            return;
        spin->stack_digest = digest;
        spin->same_stack_ticks = spin->other_stack_ticks = 0;
        if (timers->is_audited)
            stint_end(thread);
    } else if (++spin->same_stack_ticks == audit_at && !timers->is_denied_perf) {
        spin->audit_signals = spin->audit_surprises = 0;
        timers->is_audited = true;
        timers->is_audited = perf_timer_start(thread);
    }
}

static uint32_t surprises_to_fail(const struct thread_spin *spin)
{
    if (!spin->other_stack_ticks)
        return AUDIT_SURPRISES;
    uint32_t expected = spin->other_stack_ticks * AUDIT_SIGNALS / spin->same_stack_ticks;
    return AUDIT_SURPRISES + CHANCE_SURPRISES + SURPRISES_PER_EXPECTED * expected;
}

void spinners_audit(struct thread *thread, const struct sample *sample)
{
    struct thread_spin *spin = &thread->timers.spin;
    spin->audit_surprises += digest_callers(sample) != spin->stack_digest;
    if (++spin->audit_signals < AUDIT_SIGNALS)
        return;
    if (spin->audit_surprises < surprises_to_fail(spin)) {
        spin->audits_passed += spin->audits_passed < MOST_AUDITS_PASSED;
        stint_end(thread);
        return;
    }
    // Only an audit can see this kind, and there is none under perf. So perf stays.
    ledger.in_step_cpu_ns += spin->same_stack_ticks * max_u64(process.period_ns, process.tick_ns);
    stint_renew_for_good(thread);
}

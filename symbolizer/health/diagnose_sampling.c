#include "health/parts.h"

#include <inttypes.h>

// Shares from which a flaw can change what a reader concludes.
#define BAD_LOST 0.001
#define BAD_OVERHEAD 0.10
#define NOTABLE_OVERHEAD 0.05
// A run that computes for less of its duration mostly waits.
#define IDLE_SHARE 0.10

enum {
    FEW_SAMPLES = 100,
};

static void diagnose_overhead(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (is_large(run->overhead_cpu_ns, run->actual_cpu_ns, BAD_OVERHEAD))
        diagnosis_add(d, d->warnings,
                      "The agent's own work took %s of the CPU time. It is left out, but slowed "
                      "the program. Lower SAMPLER_FREQUENCY, record fewer events, or raise "
                      "SAMPLER_ALLOC_INTERVAL.",
                      format_percent(run->overhead_cpu_ns, run->actual_cpu_ns).text);
    else if (is_large(run->overhead_cpu_ns, run->actual_cpu_ns, NOTABLE_OVERHEAD))
        diagnosis_add(d, d->notes, "The agent's own work took %s of the CPU time, and is left out.",
                      format_percent(run->overhead_cpu_ns, run->actual_cpu_ns).text);
    if (is_large(run->handler_cpu_ns, run->sampled_cpu_ns, NOTABLE_OVERHEAD))
        diagnosis_add(d, d->notes,
                      "Taking samples took about %s of the CPU time, which is within the times "
                      "shown. A lower SAMPLER_FREQUENCY costs less.",
                      format_percent(run->handler_cpu_ns, run->sampled_cpu_ns).text);
}

static void diagnose_losses(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t taken = run->samples + run->lost_samples + run->overwritten_samples;
    if (share_of(run->lost_samples, taken) >= BAD_LOST)
        diagnosis_add(d, d->warnings,
                      "%s samples (%s) were lost, because a ring was full or the dump could not be "
                      "written. Raise SAMPLER_BUFFER, or sample less often.",
                      format_count(run->lost_samples).text,
                      format_percent(run->lost_samples, taken).text);
    if (run->overwritten_samples)
        diagnosis_add(d, d->notes,
                      "The flight recorder overwrote the oldest %s samples (%s, %s of CPU time). A "
                      "larger SAMPLER_BUFFER keeps more.",
                      format_count(run->overwritten_samples).text,
                      format_percent(run->overwritten_samples, taken).text,
                      format_duration(run->overwritten_cpu_ns).text);
    if (run->paused_cpu_ns >= LEAST_NOTABLE_NS && d->recording->window_ns == 0)
        diagnosis_add(d, d->notes, "Sampling was paused for another %s of CPU time.",
                      format_duration(run->paused_cpu_ns).text);
}

static void diagnose_few_samples(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t samples = d->health->samples;
    if (samples == 0 || samples >= FEW_SAMPLES)
        return;
    // A process that was killed took its last CPU time with it.
    bool waited = !has_outcome(d->recording, OUTCOME_KILLED) &&
                  share_of(run->actual_cpu_ns + run->paused_cpu_ns, run->duration_ns) < IDLE_SHARE;
    diagnosis_add(d, d->notes, "With %" PRIu64 " sample%s, shares are rough. %s", samples,
                  plural(samples),
                  waited ? "The program mostly waited; the wall event shows where."
                         : "Run longer or, where perf_event is allowed, raise SAMPLER_FREQUENCY.");
}

void diagnose_sampling(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    diagnose_losses(d);
    if (profile->event == PROFILE_CPU)
        diagnose_overhead(d);
    diagnose_stacks(d);
    if (profile->event == PROFILE_CPU && !d->recording->window_ns)
        diagnose_few_samples(d);
}

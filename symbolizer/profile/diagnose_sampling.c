#include "profile/diagnosis.h"

#include <inttypes.h>

// Shares from which a flaw can change what a reader concludes.
#define BAD_LOST 0.001
#define BAD_STACKS 0.02
#define BAD_MISSING_CPU 0.05
#define BAD_UNSAMPLED_CPU 0.10
#define BAD_OVERHEAD 0.10
#define BAD_RATE 0.8
#define NOTABLE_ESTIMATE 0.10
// A run that computes for less of its duration mostly waits.
#define IDLE_SHARE 0.10
// Less time than a few ticks says nothing.
#define LEAST_NOTABLE_NS (25 * NS_PER_MS)

enum {
    FEW_SAMPLES = 100,
    FEWEST_SAMPLES_FOR_RATE = 10,
};

static bool is_large(uint64_t part_ns, uint64_t whole_ns, double share)
{
    return part_ns >= LEAST_NOTABLE_NS && share_of(part_ns, whole_ns) >= share;
}

static void diagnose_coverage(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t missing = excess(run->actual_cpu_ns, run->sampled_cpu_ns + run->overhead_cpu_ns +
                                                      run->lost_cpu_ns + run->overwritten_cpu_ns);
    uint64_t stackless = excess(run->unsampled_cpu_ns, run->startup_cpu_ns);
    if (is_large(missing, run->actual_cpu_ns, BAD_MISSING_CPU) && !d->recording->is_live)
        diagnosis_add(d, d->warnings, "%s of the CPU time (%s) is in no sample. %s",
                      format_percent(missing, run->actual_cpu_ns).text,
                      format_duration(missing).text,
                      run->unclean_processes || run->damaged_chunks
                          ? "It was not written, or was used by threads that the agent cannot see."
                          : "Threads that were started by raw clone() or by the kernel cannot be "
                            "sampled, nor those that block every signal by raw system call.");
    if (is_large(stackless, run->sampled_cpu_ns, BAD_UNSAMPLED_CPU))
        diagnosis_add(d, d->warnings,
                      "%s of the CPU time has no stack and shows as [unsampled]: threads ended "
                      "before their first sample, or had the signal blocked. A higher "
                      "SAMPLER_FREQUENCY helps with the first.",
                      format_percent(stackless, run->sampled_cpu_ns).text);
    if (is_large(run->startup_cpu_ns, run->sampled_cpu_ns, BAD_UNSAMPLED_CPU))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time went into starting programs, before the agent could run; "
                      "it shows as [unsampled].",
                      format_percent(run->startup_cpu_ns, run->sampled_cpu_ns).text);
    if (is_large(run->estimated_cpu_ns, run->sampled_cpu_ns, NOTABLE_ESTIMATE))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time was in short threads or processes, and is estimated from "
                      "the samples of others like them.",
                      format_percent(run->estimated_cpu_ns, run->sampled_cpu_ns).text);
}

static void diagnose_overhead(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (is_large(run->overhead_cpu_ns, run->actual_cpu_ns, BAD_OVERHEAD))
        diagnosis_add(d, d->warnings,
                      "The agent's own work took %s of the CPU time. It is left out, but slowed "
                      "the program. Lower SAMPLER_FREQUENCY, record fewer events, or raise "
                      "SAMPLER_ALLOC_INTERVAL.",
                      format_percent(run->overhead_cpu_ns, run->actual_cpu_ns).text);
    else if (is_large(run->overhead_cpu_ns, run->actual_cpu_ns, BAD_MISSING_CPU))
        diagnosis_add(d, d->notes, "The agent's own work took %s of the CPU time, and is left out.",
                      format_percent(run->overhead_cpu_ns, run->actual_cpu_ns).text);
}

static void diagnose_rate(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (run->cpu_samples < FEWEST_SAMPLES_FOR_RATE ||
        share_of(run->effective_hz, run->requested_hz) >= BAD_RATE || run->requested_hz == 0)
        return;
    uint64_t sources = 0;
    for (size_t i = 0; i < d->recording->catalog.images.count; i++)
        sources |= d->recording->catalog.images.items[i].status.timer_sources;
    bool needs_perf = run->requested_hz > run->tick_hz && !(sources & TIMER_SOURCE_PERF);
    diagnosis_add(
        d, needs_perf ? d->warnings : d->notes,
        "The rate was %" PRIu64 " Hz, not the %" PRIu64 " Hz asked for: %s. Times are still right.",
        run->effective_hz, run->requested_hz,
        needs_perf ? "more than the kernel's tick takes perf_event, which was not used; "
                     "see kernel.perf_event_paranoid, the container's seccomp profile and "
                     "SAMPLER_TIMER"
        : run->requested_hz > run->tick_hz ? "time in the kernel is sampled only at its tick"
                                           : "threads often ran between the kernel's ticks");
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

static void diagnose_live_heap(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (run->lost_frees)
        diagnosis_add(d, d->warnings,
                      "The live heap is unreliable: the records of %s free%s were lost, so freed "
                      "memory may show as live. Raise SAMPLER_BUFFER or SAMPLER_ALLOC_INTERVAL.",
                      format_count(run->lost_frees).text, plural(run->lost_frees));
    else if (run->damaged_chunks)
        diagnosis_add(d, d->warnings,
                      "The live heap is unreliable: the damaged chunks may have held frees.");
    for (size_t i = 0; i < d->recording->catalog.images.count; i++) {
        const struct image *image = &d->recording->catalog.images.items[i];
        if (image->has_record && !image->has_beginning) {
            diagnosis_add(d, d->notes,
                          "The live heap lacks what was allocated before these files begin.");
            break;
        }
    }
}

static void diagnose_stacks(const struct diagnosis *d)
{
    const struct health *health = &d->profile->health;
    if (share_of(health->truncated_samples, health->samples) >= BAD_STACKS)
        diagnosis_add(d, d->warnings,
                      "%s of the stacks were deeper than %" PRIu64 " frames and lack their outer "
                      "ones; they show under [truncated]. Raise SAMPLER_DEPTH.",
                      format_percent(health->truncated_samples, health->samples).text,
                      recording_first_image(d->recording)->record.depth);
    if (share_of(health->broken_samples, health->samples) >= BAD_STACKS)
        diagnosis_add(d, d->warnings,
                      "%s of the stacks could not be unwound to their start; they show under "
                      "[broken]. The code just below it needs unwind tables "
                      "(-fasynchronous-unwind-tables) or frame pointers.",
                      format_percent(health->broken_samples, health->samples).text);
}

static void diagnose_few_samples(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t samples = d->profile->health.samples;
    if (samples == 0 || samples >= FEW_SAMPLES)
        return;
    // A process that was killed took its last CPU time with it.
    bool waited = !has_killed_process(d->recording) &&
                  share_of(run->actual_cpu_ns + run->paused_cpu_ns, run->duration_ns) < IDLE_SHARE;
    diagnosis_add(d, d->notes, "With %" PRIu64 " sample%s, shares are rough. %s", samples,
                  plural(samples),
                  waited ? "The program mostly waited; the wall event shows where."
                         : "Run longer, or raise SAMPLER_FREQUENCY.");
}

void diagnose_sampling(const struct diagnosis *d)
{
    const struct profile *profile = d->profile;
    if (profile->event == PROFILE_LIVE)
        diagnose_live_heap(d);
    diagnose_losses(d);
    if (profile->event == PROFILE_CPU) {
        diagnose_coverage(d);
        diagnose_overhead(d);
        diagnose_rate(d);
    }
    diagnose_stacks(d);
    if (profile->event == PROFILE_CPU && !d->recording->window_ns)
        diagnose_few_samples(d);
}

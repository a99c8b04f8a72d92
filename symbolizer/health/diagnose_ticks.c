#include "health/diagnosis.h"

#include <inttypes.h>

// Shares from which a flaw can change what a reader concludes.
#define BAD_IN_STEP 0.05
#define BAD_UNSAMPLED_CPU 0.10
#define BAD_RATE 0.8
#define NOTABLE_SHARE 0.10

#define PERF_SETTINGS \
    "kernel.perf_event_paranoid, the container's seccomp profile and SAMPLER_TIMER"

enum {
    FEWEST_SAMPLES_FOR_RATE = 10
};

static bool has_used_perf(const struct recording *recording)
{
    uint64_t sources = 0;
    for (size_t i = 0; i < recording->catalog.images.count; i++)
        sources |= recording->catalog.images.items[i].status.timer_sources;
    return sources & TIMER_SOURCE_PERF;
}

static const char *advise_perf(const struct diagnosis *d)
{
    return has_used_perf(d->recording)
               ? "SAMPLER_TIMER=perf samples a thread independently from the first tick that it "
                 "meets."
               : "perf_event would sample it independently, but was not used; see " PERF_SETTINGS
                 ".";
}

static const char *name_thread(const struct diagnosis *d, uint32_t index)
{
    const struct thread *thread = &d->recording->catalog.threads.items[index];
    return arena_printf(&d->profile->arena, "%s (%" PRIu64 ")", thread->name, thread->tid);
}

static void diagnose_lockstep(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    struct cadence_verdict verdict = cadence_judge(&d->recording->tally.cadence);
    if (is_large(run->in_step_cpu_ns, run->sampled_cpu_ns, BAD_IN_STEP))
        diagnosis_add(d, d->warnings,
                      "Shares may be wrong: %s of the CPU time%s%s%s ran in step with the kernel's "
                      "tick, so that samples kept hitting or missing the same code. Periodic work "
                      "does that, and short work that has to wait for a CPU. %s",
                      format_percent(run->in_step_cpu_ns, run->sampled_cpu_ns).text,
                      verdict.in_step_ns ? ", above all in thread " : "",
                      verdict.in_step_ns ? name_thread(d, verdict.thread) : "",
                      verdict.in_step_ns ? "," : "", advise_perf(d));
    else if (is_large(verdict.polling_ns, run->sampled_cpu_ns, NOTABLE_SHARE))
        diagnosis_add(d, d->notes,
                      "Most samples of thread %s found it reading the clock. If that paces a "
                      "periodic loop, the kernel's tick may be missing the loop's work. %s",
                      name_thread(d, verdict.thread), advise_perf(d));
}

static void diagnose_stackless_time(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    uint64_t stackless = excess(run->unsampled_cpu_ns, run->startup_cpu_ns + run->exit_cpu_ns);
    if (is_large(stackless, run->sampled_cpu_ns, BAD_UNSAMPLED_CPU))
        diagnosis_add(d, d->warnings,
                      "%s of the CPU time has no stack and shows as [unsampled]: no tick reached "
                      "it. That happens to periodic work in step with the tick, to very short "
                      "threads, and while the signal is blocked or the agent steps aside. %s",
                      format_percent(stackless, run->sampled_cpu_ns).text,
                      run->requested_hz < run->tick_hz
                          ? "A higher SAMPLER_FREQUENCY helps with short threads."
                      : has_used_perf(d->recording)
                          ? "Only ticks sample time in the kernel, whatever SAMPLER_FREQUENCY is."
                          : "A higher SAMPLER_FREQUENCY does not help; periodic work needs "
                            "perf_event, which was not used: see " PERF_SETTINGS ".");
    if (is_large(run->estimated_cpu_ns, run->sampled_cpu_ns, NOTABLE_SHARE))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time was in short threads or processes, and is estimated from "
                      "the samples of others like them.",
                      format_percent(run->estimated_cpu_ns, run->sampled_cpu_ns).text);
}

static void diagnose_rate(const struct diagnosis *d)
{
    const struct run_figures *run = d->run;
    if (run->cpu_samples < FEWEST_SAMPLES_FOR_RATE ||
        share_of(run->effective_hz, run->requested_hz) >= BAD_RATE || run->requested_hz == 0)
        return;
    bool is_above_tick = run->requested_hz > run->tick_hz;
    bool needs_perf = is_above_tick && !has_used_perf(d->recording);
    diagnosis_add(d, needs_perf ? d->warnings : d->notes,
                  "The rate was %" PRIu64 " Hz, not the %" PRIu64
                  " Hz asked for: %s. The total is still right.",
                  run->effective_hz, run->requested_hz,
                  needs_perf ? "more than the kernel's tick takes perf_event, which was not used; "
                               "see " PERF_SETTINGS
                  : is_above_tick ? "time in the kernel and a thread's first milliseconds are "
                                    "sampled only at the tick, and slow samples are spaced out"
                                  : "a long system call gives only one sample, and threads can run "
                                    "between the kernel's ticks");
}

// Under wall too, the stacks of running threads come from ticks.
void diagnose_ticks(const struct diagnosis *d)
{
    if (d->profile->event == PROFILE_CPU || d->profile->event == PROFILE_WALL)
        diagnose_lockstep(d);
    if (d->profile->event == PROFILE_CPU) {
        diagnose_stackless_time(d);
        diagnose_rate(d);
    }
}

#include "health/parts.h"

#include <inttypes.h>

// Shares from which a flaw can change what a reader concludes.
#define BAD_IN_STEP 0.05
#define BAD_UNSAMPLED_CPU 0.10
#define NOTABLE_SHARE 0.10

static bool has_used_perf(const struct diagnosis *d)
{
    return d->run->status.timer_sources & TIMER_SOURCE_PERF;
}

static const char *advise_perf(const struct diagnosis *d)
{
    return has_used_perf(d)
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
    struct cadence_verdict verdict = d->recording->cadence;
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
                      d->settings.requested_hz.least < run->tick_hz
                          ? "A higher SAMPLER_FREQUENCY helps with short threads."
                      : has_used_perf(d)
                          ? "Only ticks sample time in the kernel, whatever SAMPLER_FREQUENCY is."
                          : "A higher SAMPLER_FREQUENCY does not help; periodic work needs "
                            "perf_event, which was not used: see " PERF_SETTINGS ".");
    if (is_large(run->estimated_cpu_ns, run->sampled_cpu_ns, NOTABLE_SHARE))
        diagnosis_add(d, d->notes,
                      "%s of the CPU time was in short threads or processes, and is estimated from "
                      "the samples of others like them.",
                      format_percent(run->estimated_cpu_ns, run->sampled_cpu_ns).text);
}

// Under wall too, the stacks of running threads come from ticks.
void diagnose_ticks(const struct diagnosis *d)
{
    if (d->profile->event == PROFILE_CPU || d->profile->event == PROFILE_WALL)
        diagnose_lockstep(d);
    if (d->profile->event == PROFILE_CPU)
        diagnose_stackless_time(d);
}

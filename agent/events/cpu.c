#include "events/cpu.h"

#include "control/control.h"
#include "events/lockstep.h"
#include "events/spinners.h"
#include "events/stint.h"
#include "os/clock.h"
#include "os/shelter.h"
#include "os/signals.h"
#include "record/capture.h"
#include "record/record.h"
#include "store/ledger.h"
#include "store/process.h"
#include "timer/perf_timer.h"
#include "timer/posix_timer.h"
#include "unwind/modules.h"

// Opening a perf event costs more than a shorter thread would gain from it.
#define PERF_WORTHWHILE_NS MILLISECOND
// A tick this soon after a perf signal found the kernel delivering that signal.
#define DELIVERY_NS (40 * MICROSECOND)
// Under perf, system time this old will not get a tick of its own any more.
#define OVERDUE_TICKS 12
#define COST_CHECK_SAMPLES 16

struct tick {
    struct thread *thread;
    const siginfo_t *info;
    const ucontext_t *context;
    uint64_t now;
    // For its sample.
    bool fell_in_kernel;
    uint16_t flags;
    uint64_t further_periods;
};

// A perf signal stands for one period of user time, which saves reading the clock.
static uint64_t weigh_perf_signal(struct tick *tick)
{
    struct thread_timers *timers = &tick->thread->timers;
    // Signals that queued up while they were blocked arrive in a burst, all at one place.
    bool is_stale = tick->now - timers->last_perf_signal < process.period_ns / 4 ||
                    arch_context_unblocked_signals(tick->context);
    timers->last_perf_signal = tick->now;
    if (is_stale)
        return 0;
    uint64_t period = timers->perf_period_ns >> timers->is_perf_ahead;
    uint64_t repaid = min_u64(timers->step.owed_ns, period / 2);
    if (repaid)
        timers->step.owed_ns -= repaid;
    timers->accounted_ns += period + repaid;
    uint64_t weight = timers->rested_ns + period + repaid;
    timers->rested_ns = tick->now < timers->rest_until ? weight : 0;
    tick->flags = SAMPLE_MEASURED;
    return weight - timers->rested_ns;
}

// Under perf, a tick samples only if it fell in the kernel, and such ticks stand for all the time
// that perf's samples do not.
static uint64_t weigh_tick_beside_perf(struct tick *tick, uint64_t cpu_ns)
{
    struct thread *thread = tick->thread;
    struct thread_timers *timers = &thread->timers;
    bool is_delivery =
        tick->now - timers->last_perf_signal < min_u64(DELIVERY_NS, process.period_ns / 2);
    uint64_t accounted = timers->accounted_ns, due_ns = excess_u64(cpu_ns, timers->step.owed_ns);
    // perf's clock also runs while a hypervisor has taken the CPU away.
    timers->is_perf_ahead = accounted > cpu_ns + timers->perf_period_ns + process.tick_ns;
    tick->flags = SAMPLE_BESIDE_PERF;
    if (arch_context_left_system_call(tick->context) || (tick->fell_in_kernel && !is_delivery))
        return ledger_account_until(thread, due_ns);
    if (due_ns > accounted + OVERDUE_TICKS * process.tick_ns + timers->perf_period_ns) {
        ledger_add_unsampled(ledger_account_until(thread, due_ns));
        perf_timer_start(thread);
    }
    return 0;
}

// By the kernel's own books: what its ticks charged, and not to user mode. If there were several
// since the last signal, only the registers can tell of the last.
static bool fell_in_kernel(const struct tick *tick, uint64_t charged_ns)
{
    struct thread_timers *timers = &tick->thread->timers;
    uint64_t user_ns = clock_read(thread_user_clock(0)), in_user = user_ns - timers->last_user_ns;
    timers->last_user_ns = user_ns;
    return in_user == 0 ||
           (charged_ns > in_user + process.tick_ns / 8 && arch_context_left_fault(tick->context));
}

// The CPU time since the last sample. It only gives the reader the scale: see docs/format.md.
static uint64_t weigh_tick(struct tick *tick)
{
    struct thread *thread = tick->thread;
    struct thread_timers *timers = &thread->timers;
    bool has_perf = stint_is_on(thread);
    struct expiry expiry = posix_timer_read_signal(thread, tick->info);
    uint64_t due = expiry.samples_due;
    timers->step.charged_ns += expiry.charged_ns;
    if (!due)
        return 0;
    uint64_t cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    tick->fell_in_kernel = fell_in_kernel(tick, expiry.charged_ns);
    // A signal waits for the end of a long call, and the ticks in that call are its own.
    if (tick->fell_in_kernel || arch_context_left_system_call(tick->context))
        tick->further_periods = due - 1;
    uint64_t weight =
        has_perf ? weigh_tick_beside_perf(tick, cpu_ns) : ledger_account_until(thread, cpu_ns);
    if (lockstep_see_tick(thread, tick->now, cpu_ns) && !has_perf)
        tick->flags |= SAMPLE_AFTER_SLEEP;
    timers->last_cpu_ns = cpu_ns;
    if (!has_perf && perf_timer_is_wanted() && !timers->is_denied_perf &&
        cpu_ns >= PERF_WORTHWHILE_NS)
        perf_timer_start(thread);

    // The time went into whatever ran while the signal was blocked, and not into unblocking it.
    if (due > 2 && arch_context_unblocked_signals(tick->context)) {
        ledger_add_unsampled(weight);
        return 0;
    }
    return weight;
}

static uint64_t module_flags(frame_t frame)
{
    unsigned module = frame_kind(frame) == FRAME_MARKER ? 0 : frame_module(frame);
    return module ? modules_get(module)->flags : 0;
}

// The agent reads the clock through the vDSO too.
static bool is_in_agent(const struct sample *sample)
{
    uint64_t flags = module_flags(sample_pc(sample));
    for (uint32_t i = 1; flags & MODULE_VDSO && i < sample->frames_count; i++)
        flags = module_flags(sample->stack[i]);
    return flags & MODULE_AGENT;
}

static void capture_tick(const struct tick *tick, struct sample *ret)
{
    struct thread *thread = tick->thread;
    struct capture capture = capture_for_dump(thread, thread->frames);
    capture.at = arch_context_registers(tick->context);
    capture.origin = FROM_SIGNAL;
    capture.context = tick->context;
    capture_sample(&capture, ret);
    ret->timestamp = tick->now;
    ret->tid = (uint32_t)thread->tid;
    ret->flags |= tick->flags;
    ret->metadata = tick->further_periods;
    if (ret->state == STATE_SYSTEM_CALL)
        return;
    if (tick->fell_in_kernel)
        ret->state = STATE_KERNEL;
    else if (module_flags(sample_pc(ret)) & MODULE_VDSO)
        ret->flags |= SAMPLE_READING_CLOCK;
}

static void record_waiting(struct thread *thread, struct sample sample, enum sample_state state,
                           _Atomic uint64_t *gathered)
{
    sample.state = (uint8_t)state;
    sample.weight = atomic_load(gathered) ? atomic_exchange(gathered, 0) : 0;
    if (sample.weight)
        record_sample(thread, &sample, false);
}

// Even without a weight the sample is recorded, since it counts.
static void record_wall(struct thread *thread, struct sample sample)
{
    sample.event = EVENT_WALL;
    sample.flags |= SAMPLE_GATHERED;
    record_waiting(thread, sample, STATE_STOPPED, &thread->wall.stopped_ns);
    record_waiting(thread, sample, STATE_RUNNABLE, &thread->wall.runnable_ns);
    sample.weight = atomic_exchange(&thread->wall.running_ns, 0);
    if (thread->wall.watch_index)
        record_sample(thread, &sample, false);
}

static void take_sample(const struct tick *tick, uint64_t weight)
{
    struct thread *thread = tick->thread;
    struct sample sample;
    capture_tick(tick, &sample);
    bool is_overhead = thread->works_for_agent || is_in_agent(&sample);
    if (is_overhead)
        sample.flags |= SAMPLE_IGNORE;
    else if (!thread->timers.has_sampled)
        sample.flags |= SAMPLE_FIRST_IN_THREAD;
    thread->timers.has_sampled |= !is_overhead;

    if (process_records(EVENT_WALL) && !is_overhead)
        record_wall(thread, sample);
    sample.event = EVENT_CPU;
    sample.weight = weight;
    if (process_records(EVENT_CPU))
        record_sample(thread, &sample, false);
    if (!is_overhead)
        spinners_see_sample(thread, &sample);
}

static void audit(const struct tick *tick)
{
    struct sample sample;
    capture_tick(tick, &sample);
    spinners_audit(tick->thread, &sample);
}

// Were the next signal always due by the end of a sample, the host would never run again. So it
// gets at least as long as a sample takes, which is measured now and then.
static void plan_rest(struct thread_timers *timers, uint64_t began)
{
    bool is_due = timers->sample_count++ % COST_CHECK_SAMPLES == 0;
    uint64_t cost_before = timers->sample_cost_ns;
    if (is_due || cost_before > process.period_ns / 4)
        timers->sample_cost_ns = min_u64(clock_now() - began, process.tick_ns);
    // The lesser of two, as one may have lost its CPU.
    if (is_due)
        ledger.handler_ns += COST_CHECK_SAMPLES * min_u64(cost_before, timers->sample_cost_ns);
    timers->rest_until = began + 2 * timers->sample_cost_ns;
}

// Signals that fall due together, as a host's own CPU timer does with ours, are stacked. Ours then
// finds the other's handler about to begin, though the time went into what that one interrupted.
static const ucontext_t *context_that_ran(const ucontext_t *context)
{
    int signo;
    for (const ucontext_t *beneath; (beneath = arch_context_of_handler(context, &signo));
         context = beneath)
        if ((uintptr_t)signals_get_action(signo).handler != arch_context_registers(context).pc)
            break;
    return context;
}

static void sample_if_due(struct tick *tick)
{
    struct thread_timers *timers = &tick->thread->timers;
    bool is_from_perf = perf_timer_sent(tick->info);
    if (is_from_perf && timers->is_audited) {
        audit(tick);
        return;
    }
    uint64_t weight = is_from_perf ? weigh_perf_signal(tick) : weigh_tick(tick);
    if (weight) {
        take_sample(tick, weight);
        plan_rest(timers, tick->now);
    }
    if (perf_timer_is_spent(tick->info))
        perf_timer_start(tick->thread);
}

static void on_tick(void *argument)
{
    struct tick *tick = argument;
    // Only in the shelter is this sure to last, as an attached agent may be leaving.
    if (!process_is_active())
        return;
    tick->context = context_that_ran(tick->context);
    tick->now = clock_now();
    if (!process_is_paused() && (process_records(EVENT_CPU) || process_records(EVENT_WALL)))
        sample_if_due(tick);
    else // an event that was opened just as sampling paused
        perf_timer_stop(tick->thread);
    control_attend(tick->now);
    if (!perf_timer_sent(tick->info) || !perf_timer_is_wanted())
        lockstep_end_signal(tick->thread, tick->now);
}

bool cpu_handle_signal(const siginfo_t *info, const ucontext_t *context)
{
    if (!posix_timer_sent(info) && !perf_timer_sent(info))
        return false;
    struct tick tick = {.thread = current_thread, .info = info, .context = context};
    if (tick.thread)
        shelter_run_blocked(on_tick, &tick);
    return true;
}

void cpu_begin_thread(struct thread *thread, uint64_t accounted_ns)
{
    thread->timers = (struct thread_timers){.accounted_ns = accounted_ns};
    posix_timer_start(thread);
    // No tick could find it so far, so no sample may stand for that time.
    thread->timers.last_cpu_ns = thread_cpu_time(thread);
    ledger_book_thread_start(ledger_account_until(thread, thread->timers.last_cpu_ns));
    if (accounted_ns)
        thread->timers.last_user_ns = clock_read(thread_user_clock(thread_clock_owner(thread)));
}

void cpu_end_thread(struct thread *thread)
{
    perf_timer_stop(thread);
    ledger_settle_thread(thread);
    posix_timer_stop(thread);
}

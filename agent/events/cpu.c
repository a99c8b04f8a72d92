#include "events/cpu.h"

#include "control/control.h"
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
#define RATE_SLACK_PERIODS 4

struct tick {
    struct thread *thread;
    const siginfo_t *info;
    const ucontext_t *context;
    uint64_t now;
};

// A perf signal stands for one period of user time, which saves reading the clock.
static uint64_t weigh_perf_signal(const struct tick *tick)
{
    struct thread_timers *timers = &tick->thread->timers;
    // Signals that queued up while they were blocked arrive in a burst, all at one place.
    bool is_stale = tick->now - timers->last_perf_signal < process.period_ns / 4 ||
                    arch_context_unblocked_signals(tick->context);
    timers->last_perf_signal = tick->now;
    if (is_stale)
        return 0;
    timers->accounted_ns += timers->perf_weight_ns;
    uint64_t weight = timers->rested_ns + timers->perf_weight_ns;
    timers->rested_ns = tick->now < timers->rest_until ? weight : 0;
    return weight - timers->rested_ns;
}

// Under perf, a tick samples only if it fell in the kernel, and then stands for all the time that
// perf's samples do not.
static uint64_t weigh_tick_beside_perf(const struct tick *tick, uint64_t cpu_ns)
{
    struct thread *thread = tick->thread;
    struct thread_timers *timers = &thread->timers;
    uint64_t user_ns = clock_read(thread_user_clock(thread->tid));
    uint64_t span = min_u64(cpu_ns - timers->last_cpu_ns, process.tick_ns);
    bool is_delivery =
        tick->now - timers->last_perf_signal < min_u64(DELIVERY_NS, process.period_ns / 2);
    bool fell_in_kernel = arch_context_left_system_call(tick->context) ||
                          (2 * (user_ns - timers->last_user_ns) < span && !is_delivery);
    timers->last_user_ns = user_ns;
    timers->last_cpu_ns = cpu_ns;

    // perf's clock also runs while a hypervisor has taken the CPU away.
    uint64_t accounted = timers->accounted_ns;
    bool is_ahead = accounted > cpu_ns + process.period_ns + process.tick_ns;
    timers->perf_weight_ns = is_ahead ? process.period_ns / 2 : process.period_ns;
    if (fell_in_kernel)
        return ledger_account_until(thread, cpu_ns);
    if (cpu_ns > accounted + OVERDUE_TICKS * process.tick_ns + process.period_ns) {
        ledger.unsampled_cpu_ns += ledger_account_until(thread, cpu_ns);
        perf_timer_start(thread);
    }
    return 0;
}

static void begin_perf(struct thread *thread, uint64_t cpu_ns)
{
    thread->timers.perf_weight_ns = process.period_ns;
    thread->timers.last_cpu_ns = cpu_ns;
    thread->timers.last_user_ns = clock_read(thread_user_clock(thread->tid));
    perf_timer_start(thread);
}

// A thread that shares its CPU can meet more ticks than its own time is worth. The slack leaves
// room for one that works in bursts, and so meets its ticks at random.
static bool is_within_rate(struct thread_timers *timers, uint64_t cpu_ns)
{
    uint64_t period = max_u64(process.period_ns, process.tick_ns);
    uint64_t slack = RATE_SLACK_PERIODS * period;
    if (timers->rate_used_ns > cpu_ns + slack)
        return false;
    timers->rate_used_ns = max_u64(timers->rate_used_ns, excess_u64(cpu_ns, slack)) + period;
    return true;
}

static uint64_t weigh_tick(const struct tick *tick)
{
    struct thread *thread = tick->thread;
    bool has_perf = atomic_load_explicit(&thread->timers.perf_page, memory_order_relaxed);
    if (!posix_timer_is_due(thread))
        return 0;
    uint64_t cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (!has_perf && !is_within_rate(&thread->timers, cpu_ns))
        return 0;
    uint64_t weight =
        has_perf ? weigh_tick_beside_perf(tick, cpu_ns) : ledger_account_until(thread, cpu_ns);
    if (!has_perf && perf_timer_is_wanted() && !thread->timers.is_denied_perf &&
        cpu_ns >= PERF_WORTHWHILE_NS)
        begin_perf(thread, cpu_ns);

    // The time went into whatever ran while the signal was blocked, and not into unblocking it.
    if (weight > 2 * max_u64(process.period_ns, process.tick_ns) &&
        arch_context_unblocked_signals(tick->context)) {
        ledger.unsampled_cpu_ns += process_records(EVENT_CPU) ? weight : 0;
        return 0;
    }
    return weight;
}

static bool is_in_agent(const struct sample *sample)
{
    unsigned module = frame_module(sample_pc(sample));
    return module && modules_get(module)->flags & MODULE_AGENT;
}

static void take_sample(const struct tick *tick, uint64_t weight)
{
    struct thread *thread = tick->thread;
    struct capture capture = capture_for_dump(thread, thread->frames);
    struct sample sample;
    capture.at = arch_context_registers(tick->context);
    capture.origin = FROM_SIGNAL;
    capture.context = tick->context;
    capture_sample(&capture, &sample);
    sample.timestamp = tick->now;
    sample.tid = (uint32_t)thread->tid;
    bool is_overhead = is_in_agent(&sample);

    if (process_records(EVENT_WALL) && !is_overhead) {
        sample.event = EVENT_WALL;
        sample.weight = atomic_exchange(&thread->wall.running_ns, 0);
        if (sample.weight)
            record_sample(thread, &sample, false);
    }
    if (process_records(EVENT_CPU)) {
        sample.event = EVENT_CPU;
        sample.weight = weight;
        if (is_overhead)
            sample.flags |= SAMPLE_IGNORE;
        else if (!thread->timers.has_sampled)
            sample.flags |= SAMPLE_FIRST_IN_THREAD;
        thread->timers.has_sampled |= !is_overhead;
        record_sample(thread, &sample, false);
    }
}

// Were the next signal always due by the end of a sample, the host would never run again. So it
// gets at least as long as a sample takes, which is measured now and then.
static void plan_rest(struct thread_timers *timers, uint64_t began)
{
    if (timers->sample_count++ % COST_CHECK_SAMPLES == 0 ||
        timers->sample_cost_ns > process.period_ns / 4)
        timers->sample_cost_ns = min_u64(clock_now() - began, process.tick_ns);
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

static void on_tick(void *argument)
{
    struct tick *tick = argument;
    tick->context = context_that_ran(tick->context);
    tick->now = clock_now();
    if (!process_is_paused() && (process_records(EVENT_CPU) || process_records(EVENT_WALL))) {
        uint64_t weight = perf_timer_sent(tick->info) ? weigh_perf_signal(tick) : weigh_tick(tick);
        if (weight) {
            take_sample(tick, weight);
            plan_rest(&tick->thread->timers, tick->now);
        }
        if (perf_timer_is_spent(tick->info))
            perf_timer_start(tick->thread);
    } else {
        // An event that was opened just as sampling paused.
        perf_timer_stop(tick->thread);
    }
    control_attend(tick->now);
}

bool cpu_handle_signal(const siginfo_t *info, const ucontext_t *context)
{
    if (!posix_timer_sent(info) && !perf_timer_sent(info))
        return false;
    struct tick tick = {.thread = current_thread, .info = info, .context = context};
    if (tick.thread && process_is_active())
        shelter_run_blocked(on_tick, &tick);
    return true;
}

void cpu_begin_thread(struct thread *thread, uint64_t cpu_ns)
{
    thread->timers = (struct thread_timers){.accounted_ns = cpu_ns};
    posix_timer_start(thread);
}

void cpu_end_thread(struct thread *thread)
{
    perf_timer_stop(thread);
    ledger_settle_thread(thread);
    posix_timer_stop(thread);
}

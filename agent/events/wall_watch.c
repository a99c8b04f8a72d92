#include "events/wall_watch.h"

#include "control/control.h"
#include "events/sleeper.h"
#include "events/task.h"
#include "os/clock.h"
#include "os/log.h"
#include "record/record.h"
#include "store/process.h"

#include <linux/futex.h>

#define SHORTEST_PERIOD_NS MILLISECOND
#define LONGEST_PERIOD_NS (100 * MILLISECOND)
#define SHORTEST_SPAN_NS (50 * MILLISECOND)
#define LONGEST_SPAN_NS (200 * MILLISECOND)
// Sleepers are looked at and recorded less often the more threads there are, by so much for each.
#define POLL_NS_PER_THREAD (500 * MICROSECOND)
#define RECORD_NS_PER_THREAD (10 * MILLISECOND)
// A poller that wakes later than this, and not for lack of a CPU, was stopped with its process.
#define SHORTEST_STOP_NS (25 * MILLISECOND)
// Shorter waits for a CPU are added up before they get a span of their own.
#define SHORTEST_DELAY_NS (200 * MICROSECOND)
#define UNKNOWN_DELAY UINT64_MAX

enum {
    MAX_WATCHED = 1 << 16,
    // A sleep's end is noticed about this part of its length late.
    SLEEP_PRECISION = 16,
    // And as much later again for every so many threads.
    CROWD = 200,
    // Other threads need the store lock too.
    MAX_WALKS_PER_POLL = 64,
    // A look that comes later than this is no fair sample of the time since the one before.
    LATE_PERIODS = 4,
};

// Apart from the threads, so that a poll need not touch a page of each.
struct watch {
    uint64_t due; // 0: at every poll
    struct thread *thread;
};

static struct watch *watches;
static uint32_t watch_count;

static uint64_t poll_period(void)
{
    return max_u64(process.period_ns, SHORTEST_PERIOD_NS);
}

atomic_uint wall_watch_wakes;

void wall_watch_wake(void)
{
    wall_watch_wakes++;
    sys(futex, &wall_watch_wakes, FUTEX_WAKE_PRIVATE, 1);
}

static void before_switch(void);

void wall_watch_add(struct thread *thread)
{
    control_call_before_switch(before_switch);
    if (!watches)
        watches = sys_map(MAX_WATCHED * sizeof *watches);
    if (!watches || watch_count == MAX_WATCHED || !threads_spare(true)) {
        log_warn(TOPIC_WALL, "out of room to watch threads; some have no wall time");
        return;
    }
    thread->wall = (struct thread_wall){.frames = thread->wall.frames,
                                        .last_poll = clock_now(),
                                        .last_cpu_ns = thread_cpu_time(thread),
                                        .last_delay_ns = UNKNOWN_DELAY};
    watches[watch_count++] = (struct watch){0, thread};
    thread->wall.watch_index = watch_count;
}

// The span ends `before_ns` before the last look.
static void record_earlier_span(struct thread *thread, struct sample *sample, uint64_t before_ns)
{
    if (!sample->weight)
        return;
    sample->event = EVENT_WALL;
    sample->tid = (uint32_t)thread->tid;
    sample->timestamp = thread->wall.last_poll - before_ns;
    atomic_store(&thread->has_samples, true);
    record_sample(threads_spare(false), sample, true);
    sample->weight = 0;
}

static void record_span(struct thread *thread, struct sample *sample)
{
    record_earlier_span(thread, sample, 0);
}

// Records the sleep so far, and the last `ns` of it in another state.
static void end_sleep_as(struct thread *thread, enum sample_state state, uint64_t ns)
{
    struct sample *sleep = &thread->wall.blocked, end = *sleep;
    end.state = (uint8_t)state;
    end.weight = ns;
    sleep->weight -= ns;
    record_earlier_span(thread, sleep, ns);
    record_span(thread, &end);
}

static void record_gathered(struct thread *thread, enum sample_state state, _Atomic uint64_t *ns)
{
    struct sample sample = sleeper_bare_sample(thread, state);
    sample.flags |= SAMPLE_GATHERED;
    sample.weight = atomic_exchange(ns, 0);
    record_span(thread, &sample);
}

static uint64_t take_elapsed(struct thread_wall *wall, uint64_t now)
{
    uint64_t elapsed = excess_u64(now, wall->last_poll);
    wall->last_poll += elapsed;
    return elapsed;
}

// What follows the last look goes with what that look found, as the best guess there is.
void wall_watch_settle(struct thread *thread)
{
    struct thread_wall *wall = &thread->wall;
    if (!wall->watch_index)
        return;
    uint64_t elapsed = process_is_paused() ? 0 : take_elapsed(wall, clock_now());
    if (wall->is_blocked)
        wall->blocked.weight += elapsed;
    else
        wall->running_ns += elapsed;
    record_span(thread, &wall->blocked);
    record_gathered(thread, STATE_STOPPED, &wall->stopped_ns);
    record_gathered(thread, STATE_RUNNABLE, &wall->runnable_ns);
    record_gathered(thread, STATE_RUNNING, &wall->running_ns);
}

void wall_watch_remove(struct thread *thread)
{
    uint32_t index = thread->wall.watch_index;
    if (!index)
        return;
    wall_watch_settle(thread);
    watches[index - 1] = watches[--watch_count];
    watches[index - 1].thread->wall.watch_index = index;
    thread->wall.watch_index = 0;
}

static void refresh_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE + 1];
    if (task_read_name(thread->listed_tid, name))
        thread_set_name(thread, name);
}

// Notes what the kernel has added to the thread's waits for a CPU. False if it does not tell.
static bool read_delay(struct thread *thread)
{
    struct thread_wall *wall = &thread->wall;
    uint64_t delay_ns;
    if (!task_read_delay(thread->listed_tid, &delay_ns))
        return false;
    wall->unpaid_delay_ns += (int64_t)excess_u64(delay_ns, wall->last_delay_ns);
    wall->last_delay_ns = delay_ns;
    return true;
}

static uint64_t pay_delay(struct thread_wall *wall, uint64_t most_ns)
{
    uint64_t paid =
        min_u64(wall->unpaid_delay_ns > 0 ? (uint64_t)wall->unpaid_delay_ns : 0, most_ns);
    wall->unpaid_delay_ns -= (int64_t)paid;
    return paid;
}

// A thread that was woken looks asleep until it gets a CPU.
static void end_sleep(struct thread *thread)
{
    struct thread_wall *wall = &thread->wall;
    bool has_waited = wall->unpaid_delay_ns >= (int64_t)SHORTEST_DELAY_NS;
    end_sleep_as(thread, STATE_RUNNABLE, has_waited ? pay_delay(wall, wall->blocked.weight) : 0);
}

// The kernel counts a wait only at its end, but a thread that is awake and has not run is waiting.
static void gather_awake_time(struct thread_wall *wall, uint64_t elapsed, uint64_t ran,
                              bool is_delay_known)
{
    uint64_t waited = elapsed - ran;
    if (ran && is_delay_known)
        waited = pay_delay(wall, elapsed);
    else if (is_delay_known)
        wall->unpaid_delay_ns -= (int64_t)waited;
    // Whatever else held it up, as a hypervisor or a quota can, it did not run for longer than
    // this.
    waited = max_u64(waited, excess_u64(elapsed, ran + LATE_PERIODS * poll_period()));
    wall->runnable_ns += waited;
    wall->running_ns += elapsed - waited;
}

// The thread has run since the last look, or was awake then, so what that found is over.
static void follow(struct watch *watch, uint64_t cpu_ns, uint64_t now)
{
    struct thread *thread = watch->thread;
    struct thread_wall *wall = &thread->wall;
    uint64_t gap = excess_u64(now, wall->last_poll);
    uint64_t ran = min_u64(excess_u64(cpu_ns, wall->last_cpu_ns), gap);
    bool was_blocked = wall->is_blocked, is_delay_known = read_delay(thread);
    // Looks at the usual rate are samples, and each stands for the time since the one before. In a
    // longer gap, the clock tells how long the thread ran, and the rest belongs to the old sleep,
    // or by half to a new one.
    bool is_long = was_blocked && (watch->due || gap > LATE_PERIODS * poll_period());
    if (is_long) {
        struct registers at;
        bool sleeps_again = task_read_position(thread->listed_tid, &at) > STATE_RUNNING;
        wall->blocked.weight += take_elapsed(wall, wall->last_poll + ((gap - ran) >> sleeps_again));
    }
    end_sleep(thread);
    if (is_long)
        wall->running_ns += take_elapsed(wall, wall->last_poll + ran);
    wall->is_blocked = sleeper_capture(thread, cpu_ns, 2 * ran > gap);
    wall->blocked_since = now;
    wall->last_cpu_ns = cpu_ns;
    if (!wall->is_blocked) {
        uint64_t elapsed = take_elapsed(wall, now);
        // Without the kernel's count, only time between two looks that found it awake is certain.
        gather_awake_time(wall, elapsed,
                          is_delay_known || !was_blocked ? min_u64(ran, elapsed) : elapsed,
                          is_delay_known);
    } else if (wall->unpaid_delay_ns < 0) {
        wall->unpaid_delay_ns = 0;
    }
}

// Sleepers fall due on a common grid, so that one wake-up serves them all.
static uint64_t next_look(uint64_t asleep, uint64_t now)
{
    uint64_t part = asleep / SLEEP_PRECISION * (1 + watch_count / CROWD);
    uint64_t wait = min_u64(part, watch_count * POLL_NS_PER_THREAD);
    if (wait <= poll_period())
        return 0;
    uint64_t step = 1ULL << (64 - __builtin_clzll(wait));
    return (now / step + 1) * step;
}

// Returns whether the thread had moved.
static bool look_at(struct watch *watch, uint64_t now)
{
    struct thread *thread = watch->thread;
    struct thread_wall *wall = &thread->wall;
    uint64_t cpu_ns = clock_read(thread_cpu_clock(thread->tid));
    // A thread that was found, and not started by the agent, ends without a word.
    if (!cpu_ns && process.is_attached) {
        wall_watch_remove(thread);
        return false;
    }
    bool has_moved = !wall->is_blocked || cpu_ns != wall->last_cpu_ns;
    if (has_moved)
        follow(watch, cpu_ns, now);
    uint64_t elapsed = take_elapsed(wall, now), asleep = now - wall->blocked_since;
    watch->due = next_look(asleep, now);
    if (!wall->is_blocked)
        return has_moved;
    // A long sleep is recorded in growing spans, so that a hang shows even after SIGKILL.
    wall->blocked.weight += elapsed;
    uint64_t longest = max_u64(watch_count * RECORD_NS_PER_THREAD, LONGEST_SPAN_NS);
    if (wall->blocked.weight >= max_u64(min_u64(asleep / 2, longest), SHORTEST_SPAN_NS)) {
        if (asleep < SECOND)
            refresh_name(thread);
        record_span(thread, &wall->blocked);
    }
    return has_moved;
}

// Only what the thread neither ran nor waited for a CPU can have been the stop.
static void note_stop(struct thread *thread, uint64_t stop_ns, uint64_t now)
{
    struct thread_wall *wall = &thread->wall;
    uint64_t ran = excess_u64(clock_read(thread_cpu_clock(thread->tid)), wall->last_cpu_ns);
    read_delay(thread);
    uint64_t busy = ran + (wall->unpaid_delay_ns > 0 ? (uint64_t)wall->unpaid_delay_ns : 0);
    uint64_t idle = excess_u64(now, wall->last_poll + busy);
    // A stop wakes every sleeper, so one that has not run was only passed over.
    if (!ran || idle < SHORTEST_STOP_NS)
        return;
    stop_ns = min_u64(stop_ns, idle);
    if (wall->is_blocked) {
        wall->blocked.weight += take_elapsed(wall, wall->last_poll + idle);
        end_sleep_as(thread, STATE_STOPPED, stop_ns);
    } else {
        wall->stopped_ns += take_elapsed(wall, wall->last_poll + stop_ns);
    }
}

void wall_watch_overslept(uint64_t ns)
{
    // The poller's own waits for a CPU, which are read now and then so that few are old.
    static uint64_t delay_ns, read_at;
    uint64_t now = clock_now(), delay_before = delay_ns;
    if (ns < SHORTEST_STOP_NS && now < read_at + LONGEST_PERIOD_NS)
        return;
    read_at = now;
    task_read_delay(task_own_id(), &delay_ns);
    uint64_t stop_ns = excess_u64(ns, excess_u64(delay_ns, delay_before));
    for (uint32_t i = 0; stop_ns >= SHORTEST_STOP_NS && !process_is_paused() && i < watch_count;
         i++)
        note_stop(watches[i].thread, stop_ns, now);
}

uint64_t wall_watch_poll(void)
{
    static uint32_t next_index;
    uint64_t now = clock_now(), next_due = now + LONGEST_PERIOD_NS;
    if (process_is_paused())
        return next_due;
    unsigned walks = 0;
    for (uint32_t seen = 0; seen < watch_count && walks < MAX_WALKS_PER_POLL; seen++) {
        next_index = next_index + 1 < watch_count ? next_index + 1 : 0;
        struct watch *watch = &watches[next_index];
        if (watch->due <= now)
            walks += look_at(watch, now);
        next_due = min_u64(next_due, watch->due);
    }
    // A random period, so as not to fall in step with the host's own.
    uint64_t seed = now;
    uint64_t soonest = now + poll_period() / 2 + random_next(&seed) % poll_period();
    return walks == MAX_WALKS_PER_POLL ? soonest : max_u64(next_due, soonest);
}

static void before_switch(void)
{
    for (uint32_t i = 0; i < watch_count; i++) {
        struct thread *thread = watches[i].thread;
        wall_watch_settle(thread);
        watches[i].due = 0;
        thread->wall.last_poll = clock_now();
        thread->wall.last_cpu_ns = clock_read(thread_cpu_clock(thread->tid));
        thread->wall.last_delay_ns = UNKNOWN_DELAY;
        thread->wall.unpaid_delay_ns = 0;
        thread->wall.is_blocked = false;
    }
    // The poller needs the store lock, so it looks only after the switch.
    wall_watch_wake();
}

void wall_watch_after_fork(void)
{
    watch_count = 0;
}

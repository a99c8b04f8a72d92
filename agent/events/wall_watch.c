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

enum {
    MAX_WATCHED = 1 << 16,
    // A sleep's end is noticed about this part of its length late.
    SLEEP_PRECISION = 16,
    // And as much later again for every so many threads.
    CROWD = 200,
    // Other threads need the store lock too.
    MAX_WALKS_PER_POLL = 64,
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
    thread->wall = (struct thread_wall){.frames = thread->wall.frames, .last_poll = clock_now()};
    watches[watch_count++] = (struct watch){0, thread};
    thread->wall.watch_index = watch_count;
}

static void record_span(struct thread *thread, struct sample *sample)
{
    if (!sample->weight)
        return;
    sample->event = EVENT_WALL;
    sample->tid = (uint32_t)thread->tid;
    sample->timestamp = thread->wall.last_poll;
    atomic_store(&thread->has_samples, true);
    record_sample(threads_spare(false), sample, true);
    sample->weight = 0;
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
    struct sample running = sleeper_bare_sample(thread, STATE_RUNNING);
    running.weight = atomic_exchange(&wall->running_ns, 0);
    record_span(thread, &running);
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
    if (task_read_name(thread->tid, name))
        thread_set_name(thread, name);
}

// The thread has run since the last look, so what that found is over.
static void follow(struct watch *watch, uint64_t cpu_ns, uint64_t now)
{
    struct thread *thread = watch->thread;
    struct thread_wall *wall = &thread->wall;
    uint64_t gap = excess_u64(now, wall->last_poll);
    uint64_t ran = min_u64(excess_u64(cpu_ns, wall->last_cpu_ns), gap);
    // Looks at the usual rate are samples, and each stands for the time since the one before. In a
    // longer gap, the clock tells how long the thread ran, and the rest belongs to the old sleep,
    // or by half to a new one.
    if (watch->due) {
        struct registers at;
        bool sleeps_again = task_read_position(thread->tid, &at) > 0;
        wall->blocked.weight += take_elapsed(wall, wall->last_poll + ((gap - ran) >> sleeps_again));
    }
    record_span(thread, &wall->blocked);
    if (watch->due)
        wall->running_ns += take_elapsed(wall, wall->last_poll + ran);
    wall->is_blocked = sleeper_capture(thread, cpu_ns, 2 * ran > gap);
    wall->blocked_since = now;
    wall->last_cpu_ns = cpu_ns;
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
    bool has_moved = !wall->is_blocked || cpu_ns != wall->last_cpu_ns;
    if (has_moved)
        follow(watch, cpu_ns, now);
    uint64_t elapsed = take_elapsed(wall, now), asleep = now - wall->blocked_since;
    watch->due = next_look(asleep, now);
    if (!wall->is_blocked) {
        wall->running_ns += elapsed;
        return has_moved;
    }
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
        thread->wall.is_blocked = false;
    }
    // The poller needs the store lock, so it looks only after the switch.
    wall_watch_wake();
}

void wall_watch_after_fork(void)
{
    watch_count = 0;
}

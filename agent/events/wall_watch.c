#include "events/wall_watch.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/text.h"
#include "record/capture.h"
#include "record/record.h"
#include "store/process.h"
#include "unwind/modules.h"

#define SHORTEST_PERIOD_NS MILLISECOND
#define LONGEST_PERIOD_NS (50 * MILLISECOND)
#define SHORTEST_SPAN_NS (50 * MILLISECOND)
// Sleepers are looked at and recorded less often the more threads there are, by so much for each.
#define POLL_NS_PER_THREAD (250 * MICROSECOND)
#define RECORD_NS_PER_THREAD (10 * MILLISECOND)

enum {
    MAX_WATCHED = 1 << 16,
    // A sleep's end is noticed at most this part of its length late.
    SLEEP_PRECISION = 16,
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

void wall_watch_add(struct thread *thread)
{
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

static void record_without_stack(struct thread *thread, enum sample_state state, uint64_t weight)
{
    struct sample sample = {.weight = weight,
                            .state = (uint8_t)state,
                            .flags = SAMPLE_UPDATE_STATS,
                            .vm_tag = thread->vm_tag,
                            .user_tag = thread->user_tag};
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
    record_without_stack(thread, STATE_RUNNING, atomic_exchange(&wall->running_ns, 0));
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

static long read_task_file(pid_t tid, const char *name, char *ret, size_t size)
{
    char path[64];
    text_format(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    long length = sys(read, fd, ret, size - 1);
    sys(close, fd);
    if (length > 0)
        ret[length - 1] = '\0';
    return length;
}

// "running", or the call and its arguments, then the stack pointer and the pc.
static bool parse_position(const char *text, struct registers *ret)
{
    *ret = (struct registers){0};
    while (*text) {
        if (!text_skip(&text, " 0x")) {
            text++;
            continue;
        }
        ret->sp = ret->pc;
        ret->pc = text_number(&text, 16);
    }
    return ret->sp && ret->pc;
}

// /proc keeps a thread's registers from a process that has changed its user, but not its state.
static bool capture_state_only(struct thread *thread, long error)
{
    char text[512] = "";
    log_warn(TOPIC_WALL,
             "cannot read where threads are blocked (%s, as after setuid); that time is "
             "recorded without stacks",
             text_of_error(error));
    thread->wall.blocked = (struct sample){.state = STATE_BLOCKED,
                                           .flags = SAMPLE_UPDATE_STATS,
                                           .vm_tag = thread->vm_tag,
                                           .user_tag = thread->user_tag};
    read_task_file(thread->tid, "stat", text, sizeof text);
    size_t end = strlen(text);
    while (end && text[end - 1] != ')')
        end--;
    return !end || text[end + 1] != 'R';
}

static bool capture_if_blocked(struct thread *thread, uint64_t cpu_ns)
{
    char text[256] = "";
    struct capture capture = capture_for_dump(thread, thread->wall.frames);
    long length = read_task_file(thread->tid, "syscall", text, sizeof text);
    if (length < 0)
        return capture_state_only(thread, length);
    if (!parse_position(text, &capture.at))
        return false;
    unsigned module = modules_find(capture.at.pc);
    if (module && modules_get(module)->flags & MODULE_AGENT)
        return false;
    capture.origin = FROM_SLEEPER;
    capture_sample(&capture, &thread->wall.blocked);
    // If it woke up meanwhile, the stack changed under the walk.
    return clock_read(thread_cpu_clock(thread->tid)) == cpu_ns;
}

static void refresh_name(struct thread *thread)
{
    char name[THREAD_NAME_SIZE + 1] = "";
    if (read_task_file(thread->tid, "comm", name, sizeof name) > 0)
        thread_set_name(thread, name);
}

// Returns whether the thread had moved.
static bool look_at(struct watch *watch, uint64_t now)
{
    struct thread *thread = watch->thread;
    struct thread_wall *wall = &thread->wall;
    uint64_t cpu_ns = clock_read(thread_cpu_clock(thread->tid));
    bool has_moved = !wall->is_blocked || cpu_ns != wall->last_cpu_ns;
    if (has_moved) {
        // It may have woken at any time since the last look, which may be long ago.
        if (watch->due)
            wall->blocked.weight +=
                take_elapsed(wall, wall->last_poll + (now - wall->last_poll) / 2);
        record_span(thread, &wall->blocked);
        wall->is_blocked = capture_if_blocked(thread, cpu_ns);
        wall->blocked_since = now;
        wall->last_cpu_ns = cpu_ns;
    }
    uint64_t elapsed = take_elapsed(wall, now), asleep = now - wall->blocked_since;
    uint64_t wait = min_u64(asleep / SLEEP_PRECISION, watch_count * POLL_NS_PER_THREAD);
    watch->due = wall->is_blocked && wait > poll_period() ? now + wait : 0;
    if (!wall->is_blocked) {
        wall->running_ns += elapsed;
        return has_moved;
    }
    // A long sleep is recorded in growing spans, so that a hang shows even after SIGKILL.
    wall->blocked.weight += elapsed;
    uint64_t span = min_u64(asleep / 2, watch_count * RECORD_NS_PER_THREAD);
    if (wall->blocked.weight >= max_u64(span, SHORTEST_SPAN_NS)) {
        if (asleep < SECOND)
            refresh_name(thread);
        record_span(thread, &wall->blocked);
    }
    return has_moved;
}

uint64_t wall_watch_poll(void)
{
    static bool was_paused;
    static uint32_t resume_at;
    uint64_t now = clock_now();
    if (process_is_paused() || was_paused) {
        for (uint32_t i = 0; i < watch_count && was_paused != process_is_paused(); i++) {
            wall_watch_settle(watches[i].thread);
            watches[i] = (struct watch){0, watches[i].thread};
            watches[i].thread->wall.last_poll = now;
            watches[i].thread->wall.is_blocked = false;
        }
        was_paused = process_is_paused();
        return now + (was_paused ? LONGEST_PERIOD_NS : poll_period());
    }
    uint64_t next_due = now + LONGEST_PERIOD_NS;
    unsigned walks = 0;
    for (uint32_t seen = 0; seen < watch_count && walks < MAX_WALKS_PER_POLL; seen++) {
        struct watch *watch = &watches[resume_at++ % watch_count];
        if (watch->due <= now)
            walks += look_at(watch, now);
        next_due = min_u64(next_due, watch->due);
    }
    // A random period, so as not to fall in step with the host's own.
    uint64_t seed = now;
    uint64_t soonest = now + poll_period() / 2 + random_next(&seed) % poll_period();
    return walks == MAX_WALKS_PER_POLL ? soonest : max_u64(next_due, soonest);
}

void wall_watch_after_fork(void)
{
    watch_count = 0;
}

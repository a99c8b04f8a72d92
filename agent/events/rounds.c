#include "events/rounds.h"

#include "control/control.h"
#include "control/writer.h"
#include "events/stalls.h"
#include "events/wall_watch.h"
#include "os/clock.h"
#include "store/ledger.h"
#include "store/process.h"

static atomic_uint wakes_for_writer;

void rounds_wake_for_writer(void)
{
    wakes_for_writer++;
    wall_watch_wake();
}

struct round rounds_begin(uint64_t first)
{
    return (struct round){.next = first,
                          .done_at = clock_now(),
                          .wakes_for_wall = wall_watch_wakes - wakes_for_writer};
}

// The writer's wake-ups come while the host computes, so a look at such a time would be biased.
void rounds_do(void *argument)
{
    struct round *round = argument;
    uint64_t late_ns = excess_u64(clock_now(), max_u64(round->next, round->done_at));
    store_lock();
    unsigned wakes_for_wall = wall_watch_wakes - wakes_for_writer;
    if (process_records(EVENT_WALL) && process_is_active())
        wall_watch_overslept(round->look_ns + late_ns);
    uint64_t began = clock_now();
    bool is_due = began >= round->next || wakes_for_wall != round->wakes_for_wall;
    if (is_due) {
        round->next = !process_records(EVENT_WALL) ? NEVER
                      : process_is_active()        ? wall_watch_poll()
                                                   : clock_now() + SECOND;
        if (process_records(EVENT_LOCK))
            round->next = min_u64(round->next, stalls_poll());
    }
    round->wakes_for_wall = wakes_for_wall;
    uint64_t spent = clock_read(CLOCK_THREAD_CPUTIME_ID) - round->cpu_ns;
    round->cpu_ns += spent;
    ledger.overhead_cpu_ns += process_is_paused() ? 0 : spent;
    ledger.own_sleeps += !process_is_paused();
    uint64_t now = clock_now();
    round->look_ns = now - began;
    if (is_due)
        control_attend(now);
    store_unlock();
    if (process.config.writer == WRITER_THREAD)
        writer_serve();
    round->done_at = clock_now();
}

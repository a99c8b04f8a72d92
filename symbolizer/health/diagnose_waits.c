// Waiting that the events of locks do not show, by the wall event or by the kernel's counts.
#include "health/parts.h"

#define OTHER_WAYS                                                                                \
    "That may be idling or I/O, or waiting for locks that this event cannot see, such as Java's " \
    "monitors, semaphores and locks made of condition variables"

enum {
    // Starting, joining and the agent's own work put a thread to sleep a few times.
    SLEEPS_PER_THREAD = 4,
    SLEEPS_PER_SECOND = 10,
    // So many times as much as was seen is worth a note.
    NOTABLE_FACTOR = 10,
};

// NULL if there is no sign of `factor` times as much as was seen.
static const char *describe_other_waiting(const struct diagnosis *d, uint64_t factor)
{
    const struct run_figures *run = d->run;
    const struct status_record *status = &run->status;
    const struct census *census = &d->recording->census;
    if (run->threads <= run->processes)
        return NULL;
    // A main thread that only joins the others is blocked throughout.
    uint64_t seen_ns = larger(census->totals[EVENT_LOCK].weight, d->profile->unfiltered_weight);
    uint64_t blocked_ns = excess(census->blocked_ns, seen_ns);
    if (excess(blocked_ns, run->duration_ns) >= LEAST_NOTABLE_NS && blocked_ns / factor >= seen_ns)
        return arena_printf(&d->profile->arena,
                            "were blocked for %s in other ways. " OTHER_WAYS
                            "; '--event wall --state blocked' shows where",
                            format_duration(blocked_ns).text);
    uint64_t sleeps = excess(status->sleeps, status->own_sleeps + status->lock_waits);
    if (sleeps > SLEEPS_PER_THREAD * run->threads +
                     run->duration_ns / (NS_PER_SECOND / SLEEPS_PER_SECOND) *
                         recording_has_event(d->recording, PROFILE_ALLOC) &&
        sleeps / factor >= status->lock_waits)
        return arena_printf(&d->profile->arena,
                            "went to sleep %s times in other ways. " OTHER_WAYS
                            "; the wall event shows where",
                            format_count(sleeps).text);
    return NULL;
}

void diagnose_unseen_waits(const struct diagnosis *d)
{
    bool is_of_locks = d->profile->event == PROFILE_LOCK || d->profile->event == PROFILE_HELD;
    const char *other = is_of_locks && d->profile->unfiltered_weight
                            ? describe_other_waiting(d, NOTABLE_FACTOR)
                            : NULL;
    if (other)
        diagnosis_add(d, d->notes, "Threads also %s.", other);
    if (d->profile->event == PROFILE_HELD && d->profile->has_window)
        diagnosis_add(d, d->notes,
                      "A hold counts whole when its lock is released, so one that lasts beyond the "
                      "selected time is missing, and one that began before it is not cut.");
}

const char *why_no_waits(const struct diagnosis *d)
{
    const char *other = describe_other_waiting(d, 1);
    if (other)
        return arena_printf(&d->profile->arena,
                            "no long wait for a pthread, C11 or Rust lock was seen, but threads %s",
                            other);
    if (!recording_has_event(d->recording, PROFILE_HELD))
        return "no long wait for a pthread mutex or rwlock was seen. Other kinds of locks show "
               "only under the wall event";
    return "no long wait for a pthread, C11 or Rust lock was seen. Other kinds of locks show only "
           "under the wall event";
}

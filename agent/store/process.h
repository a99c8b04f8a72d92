// What the agent knows of its run and its process, and the one lock. All signal-safe. The facts are
// written at start-up, in a fork child and on attaching, while no other thread looks.
#ifndef STORE_PROCESS_H
#define STORE_PROCESS_H

#include "config/settings.h"
#include "format/records.h"
#include "format/sample.h"
#include "os/calls.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>

// The same in all processes of a run.
struct run {
    uint64_t id;
    uint64_t first_pid, first_pid_namespace;
    uint64_t start_monotonic_ns, start_realtime_ns;
    uint64_t first_sequence; // of its rotated files, which follow those of earlier runs
    char path[PATH_MAX];     // absolute; may hold %p
};

struct process {
    // Points into a page that fork() wipes, so a child is inert until it has been set up afresh.
    atomic_bool *is_active;
    atomic_bool is_paused;
    bool is_attached; // the agent came late: see lifecycle/attachment.h. It stays so for good
    pid_t pid;
    uint64_t image_id;
    uint64_t tick_ns, period_ns;
    struct config config;
    struct process_record record;
    struct run run;
};

extern struct process process;

static inline bool process_is_active(void)
{
    return atomic_load(process.is_active) && !agent_has_stepped_aside();
}

static inline bool process_is_paused(void)
{
    return atomic_load_explicit(&process.is_paused, memory_order_relaxed);
}

static inline bool process_records(enum sample_event event)
{
    return process.config.events >> event & 1;
}

static inline bool process_is_first(void)
{
    uint64_t own = process.record.pid_namespace, first = process.run.first_pid_namespace;
    return (uint64_t)process.pid == process.run.first_pid && (own == first || !own || !first);
}

// Also false in a vfork child, which shares the agent's memory and must leave it alone.
bool process_is_ours(void);
void process_set_active(bool active);

// The store lock guards the thread list, the dump and the consuming ends of all rings. Take it only
// in shelter. It is recursive.
void store_lock(void);
bool store_try_lock(void);
void store_unlock(void);
void store_lock_after_fork(void);

#endif

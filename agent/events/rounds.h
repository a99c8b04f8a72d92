// What the agent's own thread does each time that it wakes: it looks at sleepers and at long waits
// for locks, and sees to the dump. Signal-safe.
#ifndef EVENTS_ROUNDS_H
#define EVENTS_ROUNDS_H

#include <stdint.h>

#define NEVER UINT64_MAX

struct round {
    uint64_t next, cpu_ns;
    // A stop of the process shows as a delay anywhere but in the waits for the disk.
    uint64_t look_ns, done_at;
    unsigned wakes_for_wall;
};

// For a thread whose first round is due at `first`. It then waits on wall_watch_wakes.
struct round rounds_begin(uint64_t first);
// In shelter. Takes a struct round, and sets when the next is due.
void rounds_do(void *round);
// Wakes that thread for the dump's sake alone.
void rounds_wake_for_writer(void);

#endif

// Three signs that a sleeping thread's work is in step with the tick. Each is quick and may be
// wrong, since it only decides whether perf is called. A zeroed struct has seen nothing.
// Signal-safe and pure.
#ifndef STORE_RHYTHM_H
#define STORE_RHYTHM_H

#include <stdbool.h>
#include <stdint.h>

enum {
    RHYTHM_LAGS = 8
};

struct rhythm {
    uint64_t last_hit;
    uint32_t beats[RHYTHM_LAGS]; // the latest first
    uint8_t repeats[RHYTHM_LAGS];
    uint64_t ran_ns, hits;
    uint64_t last_wake, wake_phases;
    uint32_t wakes, returns;
};

// For a tick at `now`, before which the thread had gone to sleep `sleeps` times, at least once.
// Returns whether the ticks that find it awake keep falling in one pattern.
bool rhythm_repeats(struct rhythm *rhythm, uint64_t now, uint64_t sleeps, uint64_t tick_ns);
// For such a tick too. Returns whether they are far more or fewer than its CPU time is worth.
bool rhythm_is_uneven(struct rhythm *rhythm, uint64_t ran_ns, uint64_t period_ns);
// For the end of a wait. Returns whether the thread keeps waking at the same points between ticks.
bool rhythm_wakes_alike(struct rhythm *rhythm, uint64_t now, uint64_t tick_ns);

#endif

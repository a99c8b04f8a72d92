// Finds the turns of a loop that spins on the clock, and whether they are in step with the tick.
// While a thread spins, its reads of the clock come close together; a turn begins where they stop.
// Only where turns begin counts, so it does not matter where the ticks land, or what else the
// thread does while it spins. A zeroed struct has seen nothing. Signal-safe and pure.
#ifndef STORE_TURNS_H
#define STORE_TURNS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LAP_FEWEST_READS = 4,
    LAP_MOST_READS = 256,
    TURN_PHASES = 256, // equal parts of a tick
};

// Turns since the last tick.
struct recent_turns {
    _Atomic uint64_t phases[TURN_PHASES / 64];
    _Atomic uint64_t count, length_ns;
};

// A lap is a number of reads. The functions that take `struct turns` may interrupt laps_end().
struct laps {
    uint64_t began;   // the present lap
    uint64_t reads;   // in it
    uint64_t resumed; // when the last signal was over
    uint64_t spin_ns; // in the short laps since the last long one
    uint64_t all_reads, all_spin_ns;
    struct recent_turns brief, lasting;
};

struct turns {
    uint64_t seen_spin_ns, seen_reads;
    uint64_t unclaimed_ns; // work since the last turn
    uint64_t quiet_ticks;  // likewise
    uint64_t age_ticks;    // since the first turn
    // Recent ones. These are halved together.
    uint64_t work_ns;
    uint32_t count, ticks_with_turns;
    uint8_t ticks_by_phase[TURN_PHASES];
};

enum turn_verdict {
    TURNS_UNKNOWN, // none since the last tick, or too few so far
    TURNS_SCATTERED,
    TURNS_SUSPECT, // in step so far, but it is too soon to rule out a drift
    TURNS_IN_STEP,
};

// Ends a lap at `now`, and returns the number of reads in the next.
uint32_t laps_end(struct laps *laps, uint64_t now, uint64_t tick_ns);

// What a thread did between two ticks' signals.
struct stretch {
    uint64_t ran_ns;
    bool has_all_laps;
    bool is_disturbed;     // by sleeps or preemptions, which look like turns
    bool was_seen_reading; // by one of its last samples
};

enum turn_verdict turns_see_tick(struct turns *turns, struct laps *laps, struct stretch stretch,
                                 uint64_t tick_ns);
// The thread has just begun to take turns, and a verdict should not be kept waiting.
bool turns_are_new(const struct turns *turns);

#endif

#include "store/rhythm.h"

enum {
    CONVINCING_REPEATS = 8,
    MOST_HITS = 256,
    PHASES = 64,
    MOST_WAKES = 40,
    // Wakes at a phase that was seen before, beyond a generous allowance for chance.
    CONVINCING_RETURNS = 7,
};

// A loop whose period is a/b ticks meets the same b phases again and again, so a beat, which is the
// ticks and the sleeps since the one before, equals the beat b places back.
bool rhythm_repeats(struct rhythm *rhythm, uint64_t now, uint64_t sleeps, uint64_t tick_ns)
{
    uint64_t ticks = (now - rhythm->last_hit + tick_ns / 2) / tick_ns;
    uint32_t beat = (uint32_t)(ticks << 16 ^ sleeps);
    bool is_convincing = false;
    rhythm->last_hit = now;
    for (unsigned lag = RHYTHM_LAGS; lag--;) {
        uint8_t *repeats = &rhythm->repeats[lag];
        if (rhythm->beats[lag] != beat)
            *repeats = 0;
        else if (*repeats < CONVINCING_REPEATS)
            ++*repeats;
        is_convincing |= *repeats == CONVINCING_REPEATS;
        rhythm->beats[lag] = lag ? rhythm->beats[lag - 1] : beat;
    }
    return is_convincing;
}

// By a quarter, and by three and a half standard deviations.
bool rhythm_is_uneven(struct rhythm *rhythm, uint64_t ran_ns, uint64_t period_ns)
{
    if (rhythm->hits == MOST_HITS)
        rhythm->hits = rhythm->ran_ns = 0;
    rhythm->ran_ns += ran_ns;
    uint64_t met = ++rhythm->hits, expected = rhythm->ran_ns / period_ns;
    uint64_t larger = met > expected ? met : expected, difference = 2 * larger - met - expected;
    return 4 * difference > larger && difference * difference > 12 * larger;
}

bool rhythm_wakes_alike(struct rhythm *rhythm, uint64_t now, uint64_t tick_ns)
{
    // Calls that did not wait would share a phase for that reason alone.
    bool has_waited = now - rhythm->last_wake > 2 * tick_ns / PHASES;
    rhythm->last_wake = now;
    if (!has_waited)
        return false;
    uint64_t phase = 1ULL << now % tick_ns * PHASES / tick_ns;
    rhythm->returns += (rhythm->wake_phases & phase) != 0;
    rhythm->wake_phases |= phase;
    uint32_t wakes = ++rhythm->wakes;
    bool is_alike = rhythm->returns >= CONVINCING_RETURNS + wakes * wakes / (PHASES + PHASES / 2);
    if (is_alike || wakes == MOST_WAKES)
        rhythm->wake_phases = rhythm->wakes = rhythm->returns = 0;
    return is_alike;
}

#include "store/turns.h"

#include "os/clock.h"

#include <string.h>

#define LONGEST_SPIN_LAP_NS (40 * MICROSECOND)
// An interrupt can take this long, and a hypervisor's come on a round period.
#define LONGEST_INTERRUPT_NS (150 * MICROSECOND)
// Laps are kept near this length, which bounds both their cost and the error of a phase.
#define USUAL_LAP_NS (10 * MICROSECOND)
#define SHORTEST_SPIN_NS (10 * MICROSECOND)
// What a tick and its sample may take from a thread that does nothing but spin.
#define TICK_COST_NS (100 * MICROSECOND)

#define FASTEST_READ_NS 12

enum {
    // Turns as brief as interrupts count where they take this part of the time,
    BRIEF_SHARE = 4,
    // or where reads take at least this part and yet no sample finds one.
    READING_SHARE = 4,
    // Two adjacent phases are crowded with so many turns beyond twice their share.
    CROWD = 6,
    FEWEST_TURNS = 10,
    // To say that there are no crowds.
    ENOUGH_TURNS = 32,
    ENOUGH_TICKS = 96,
    // With more points in the work than this, no share is off by more than a few percent.
    MOST_POINTS = 24,
    CONVINCING_TICKS = 48,
    HALVING_TICKS = 120,
    LONGEST_TURN_TICKS = 32,
    FORGETTING_TICKS = 128,
};

_Static_assert(2 * HALVING_TICKS <= UINT8_MAX, "a phase's count must fit");

static void note_turn(struct laps *laps, uint64_t length, uint64_t tick_ns)
{
    struct recent_turns *recent = length > LONGEST_INTERRUPT_NS ? &laps->lasting : &laps->brief;
    uint64_t phase = laps->began % tick_ns * TURN_PHASES / tick_ns;
    recent->phases[phase / 64] |= 1ULL << phase % 64;
    recent->length_ns += length;
    recent->count++;
}

uint32_t laps_end(struct laps *laps, uint64_t now, uint64_t tick_ns)
{
    // A signal is no work, and nor is the wait for a CPU that often comes before it.
    uint64_t length = excess_u64(now, max_u64(laps->began, laps->resumed));
    if (length <= LONGEST_SPIN_LAP_NS) {
        // What a signal leaves of any lap may be short, so that begins no spin.
        uint64_t spun = laps->resumed <= laps->began || laps->spin_ns ? length : 0;
        laps->spin_ns += spun;
        laps->all_spin_ns += spun;
    } else {
        if (laps->spin_ns >= SHORTEST_SPIN_NS)
            note_turn(laps, length, tick_ns);
        laps->spin_ns = 0;
    }
    laps->began = now;
    uint64_t reads = laps->reads;
    laps->all_reads += reads;
    reads = length > USUAL_LAP_NS ? reads / 2 : length < USUAL_LAP_NS / 2 ? reads * 2 : reads;
    laps->reads = min_u64(max_u64(reads, LAP_FEWEST_READS), LAP_MOST_READS);
    return (uint32_t)laps->reads;
}

// Empties `recent` into `phases`, if its turns are real. Returns how many real ones there were.
static uint64_t take_turns(struct recent_turns *recent, bool are_real, uint64_t *phases)
{
    uint64_t count = recent->count;
    if (!count)
        return 0;
    for (unsigned word = 0; word < TURN_PHASES / 64; word++)
        phases[word] |= are_real ? recent->phases[word] : 0;
    memset(recent, 0, sizeof *recent);
    return are_real ? count : 0;
}

// Returns whether there were any real turns in the stretch.
static bool admit_turns(struct turns *turns, struct laps *laps, struct stretch stretch,
                        uint64_t reads)
{
    // Laps go by the time of day, so only CPU time can show that a long one held work.
    bool has_worked = turns->unclaimed_ns && !stretch.is_disturbed;
    bool is_busy = BRIEF_SHARE * laps->brief.length_ns >= stretch.ran_ns;
    bool hides_reads =
        !stretch.was_seen_reading && READING_SHARE * FASTEST_READ_NS * reads >= stretch.ran_ns;
    uint64_t phases[TURN_PHASES / 64] = {0}, work_ns = turns->unclaimed_ns;
    if (laps->lasting.count || laps->brief.count)
        turns->unclaimed_ns = 0;
    uint64_t count = take_turns(&laps->lasting, has_worked, phases) +
                     take_turns(&laps->brief, has_worked && (is_busy || hides_reads), phases);
    if (!count)
        return false;
    for (unsigned word = 0; word < TURN_PHASES / 64; word++)
        for (uint64_t bits = phases[word]; bits; bits &= bits - 1)
            turns->ticks_by_phase[word * 64 + (unsigned)__builtin_ctzll(bits)]++;
    // What came before the first turn is no part of the loop.
    turns->work_ns += turns->age_ticks ? work_ns : 0;
    turns->count += (uint32_t)count;
    return true;
}

static void halve(struct turns *turns)
{
    for (unsigned phase = 0; phase < TURN_PHASES; phase++)
        turns->ticks_by_phase[phase] /= 2;
    turns->work_ns /= 2;
    turns->count /= 2;
    turns->ticks_with_turns = 1;
}

// Turns that begin at n phases of the tick are met by ticks at points that lie a tick / n apart.
// Ten turns at random fall into crowds like these less than once in ten million times.
static bool are_crowded(const struct turns *turns, uint64_t tick_ns)
{
    unsigned all = 0, crowded = 0, crowds = 0;
    for (unsigned phase = 0; phase < TURN_PHASES; phase++)
        all += turns->ticks_by_phase[phase];
    unsigned least = CROWD + 4 * all / TURN_PHASES;
    for (unsigned phase = 0; phase < TURN_PHASES; phase++) {
        unsigned here = turns->ticks_by_phase[phase];
        bool joins_last = here + turns->ticks_by_phase[(phase - 1) % TURN_PHASES] >= least;
        bool joins_next = here + turns->ticks_by_phase[(phase + 1) % TURN_PHASES] >= least;
        crowded += joins_last || joins_next ? here : 0;
        crowds += joins_next && !joins_last;
    }
    return all >= FEWEST_TURNS && 2 * crowded > all &&
           crowds * turns->work_ns <= MOST_POINTS * tick_ns * turns->count;
}

bool turns_are_new(const struct turns *turns)
{
    return turns->age_ticks && turns->quiet_ticks < LONGEST_TURN_TICKS &&
           (turns->age_ticks <= CONVINCING_TICKS || turns->count < ENOUGH_TURNS);
}

enum turn_verdict turns_see_tick(struct turns *turns, struct laps *laps, struct stretch stretch,
                                 uint64_t tick_ns)
{
    uint64_t ticks = max_u64((stretch.ran_ns + tick_ns / 2) / tick_ns, 1);
    uint64_t spin_ns = laps->all_spin_ns - turns->seen_spin_ns;
    uint64_t reads = laps->all_reads - turns->seen_reads;
    if (turns->age_ticks && turns->quiet_ticks > FORGETTING_TICKS)
        memset(turns, 0, sizeof *turns);
    turns->seen_spin_ns = laps->all_spin_ns;
    turns->seen_reads = laps->all_reads;
    turns->age_ticks += turns->age_ticks ? ticks : 0;
    if (stretch.has_all_laps) {
        turns->unclaimed_ns += excess_u64(stretch.ran_ns, spin_ns + ticks * TICK_COST_NS);
        turns->quiet_ticks += ticks;
    }
    if (!admit_turns(turns, laps, stretch, reads))
        return TURNS_UNKNOWN;
    turns->quiet_ticks = 0;
    turns->age_ticks += !turns->age_ticks;
    if (++turns->ticks_with_turns > HALVING_TICKS)
        halve(turns);
    if (are_crowded(turns, tick_ns))
        return turns->age_ticks < CONVINCING_TICKS ? TURNS_SUSPECT : TURNS_IN_STEP;
    bool is_early = turns->count < ENOUGH_TURNS || turns->age_ticks < ENOUGH_TICKS;
    return is_early ? TURNS_UNKNOWN : TURNS_SCATTERED;
}

#include "recording/cadence.h"

#include "base/units.h"
#include "recording/weights.h"

#include <math.h>

enum {
    // Work that drifts through all phases within so many ticks of its own is sampled fairly.
    WINDOW = 512,
    FEWEST_HITS = 32,
    LONGEST_CYCLE = 250, // in ticks
    FEWEST_CYCLES = 12,
    // With more points in a loop than this, no share is off by more than a few percent.
    MOST_PHASES = 24,
    FEW_PHASES = 6,
    DEVIATIONS = 5,
};

// A tick that found the thread at work.
struct hit {
    uint64_t tick; // counted from the window's start
    uint64_t gap_ns;
    bool follows_wait;
};

struct thread_cadence {
    ARRAY(struct hit) hits;
    uint64_t tick_ns, start, cpu_ns, nominal_ns;
    uint32_t samples, sleeps, clock_readings;
    bool is_thinned; // by a rate below the tick, which makes a pattern of its own
    bool was_waiting;
    uint64_t in_step_ns, polling_ns; // of the windows before
};

// Fair ticks find a thread as often as its CPU time is worth.
static bool is_met_unevenly(const struct thread_cadence *window)
{
    double ratio = share_of(window->nominal_ns, window->cpu_ns);
    double met = window->samples, expected = met / ratio;
    return 2 * window->sleeps >= window->samples && (ratio < 0.7 || ratio > 1 / 0.7) &&
           fabs(met - expected) > DEVIATIONS * sqrt(fmax(met, expected));
}

// It sleeps for the same part of every tick, and yet hardly a tick misses it.
static bool is_met_every_time(const struct thread_cadence *window)
{
    const struct hit *hits = window->hits.items;
    size_t adjacent = 0, alike = 0;
    uint64_t ran_ns = 0, all_ns = 0;
    for (size_t i = 1; i < window->hits.count; i++) {
        all_ns += hits[i].gap_ns;
        if (hits[i].tick != hits[i - 1].tick + 1)
            continue;
        uint64_t gap = hits[i].gap_ns, before = hits[i - 1].gap_ns;
        adjacent++;
        ran_ns += gap;
        alike += hits[i].follows_wait && excess(gap, before) + excess(before, gap) < gap / 8;
    }
    // The ticks that passed while it was busy: a stretch of idleness misses nothing.
    double ticks = (double)adjacent * share_of(all_ns, ran_ns), count = (double)window->hits.count;
    double expected_misses = ticks * (1 - share_of(ran_ns, adjacent * window->tick_ns));
    return window->sleeps >= FEWEST_HITS && (double)alike >= 0.6 * count && expected_misses >= 12 &&
           ticks - count < expected_misses / 3;
}

// How often each place in a cycle was hit, in each half of the window.
struct folding {
    uint16_t hits[2][LONGEST_CYCLE];
    unsigned cycles[2]; // those with a hit, so that idle stretches do not count
    unsigned waits;
};

static void fold(const struct thread_cadence *window, unsigned length, struct folding *ret)
{
    uint64_t last_cycle = UINT64_MAX;
    size_t half = 0;
    memset(ret, 0, sizeof *ret);
    for (size_t i = 0; i < window->hits.count; i++) {
        const struct hit *hit = &window->hits.items[i];
        if (hit->tick / length != last_cycle) {
            last_cycle = hit->tick / length;
            half = 2 * i >= window->hits.count;
            ret->cycles[half]++;
        }
        ret->hits[half][hit->tick % length]++;
        ret->waits += hit->follows_wait;
    }
}

// A tick's place in a cycle of `length` explains most of whether it hits, all through the window.
static bool repeats_every(const struct thread_cadence *window, unsigned length)
{
    struct folding folding;
    fold(window, length, &folding);
    unsigned cycles = folding.cycles[0] + folding.cycles[1];
    double phases = share_of(window->hits.count, cycles), mean = phases / length, variance = 0;
    unsigned changed = 0;
    bool has_blind_spot = false, has_anchor = false;
    if (cycles < FEWEST_CYCLES || folding.waits < 0.7 * cycles)
        return false;
    for (unsigned place = 0; place < length; place++) {
        double early = share_of(folding.hits[0][place], folding.cycles[0]);
        double late = share_of(folding.hits[1][place], folding.cycles[1]);
        double overall = share_of(folding.hits[0][place] + folding.hits[1][place], cycles);
        changed += fabs(early - late) > 0.4;
        has_anchor |= fmin(early, late) >= 0.75;
        has_blind_spot |= overall <= 0.15;
        variance += pow(overall - mean, 2) / length;
    }
    // A change is drift, which is fair; but in a short loop it may be work that grew past a tick.
    bool is_steady = changed == 0 || (changed == 1 && has_anchor && phases <= FEW_PHASES);
    return is_steady && has_blind_spot && phases <= MOST_PHASES &&
           variance >= 0.55 * mean * (1 - mean);
}

// Folding by every length is slow, and few lengths bring even the first hits onto later ones.
static bool may_repeat_every(const struct thread_cadence *window, unsigned length)
{
    const struct hit *hits = window->hits.items;
    size_t count = window->hits.count, first = count / 4, found = 0;
    for (size_t i = first, later = first; i < first + FEWEST_HITS / 2; i++) {
        while (later + 1 < count && hits[later].tick < hits[i].tick + length)
            later++;
        if (later - i > (size_t)2 * MOST_PHASES)
            return false;
        found += hits[later].tick == hits[i].tick + length;
    }
    return found >= FEWEST_HITS / 4;
}

static bool is_in_step(const struct thread_cadence *window)
{
    if (window->samples && window->cpu_ns && is_met_unevenly(window))
        return true;
    if (window->is_thinned || window->hits.count < FEWEST_HITS ||
        window->sleeps + window->clock_readings < FEWEST_CYCLES)
        return false;
    for (unsigned length = 2; length <= LONGEST_CYCLE; length++)
        if (may_repeat_every(window, length) && repeats_every(window, length))
            return true;
    return is_met_every_time(window);
}

static struct cadence_verdict judge(const struct thread_cadence *window)
{
    struct cadence_verdict verdict = {window->in_step_ns, window->polling_ns, 0};
    if (is_in_step(window))
        verdict.in_step_ns += window->cpu_ns;
    else if (window->samples >= FEWEST_HITS && 2 * window->clock_readings > window->samples)
        verdict.polling_ns += window->cpu_ns;
    return verdict;
}

static void close_window(struct thread_cadence *window)
{
    struct cadence_verdict verdict = judge(window);
    window->hits.count = 0;
    window->cpu_ns = window->nominal_ns = 0;
    window->samples = window->sleeps = window->clock_readings = 0;
    window->in_step_ns = verdict.in_step_ns;
    window->polling_ns = verdict.polling_ns;
}

static void add_tick(struct thread_cadence *window, const struct process_record *process,
                     const struct sample *sample)
{
    if (window->samples++ == 0)
        window->start = sample->timestamp;
    window->cpu_ns += sample->weight;
    window->nominal_ns += weights_nominal(process, sample);
    window->sleeps += (sample->flags & SAMPLE_AFTER_SLEEP) != 0;
    window->clock_readings += (sample->flags & SAMPLE_READING_CLOCK) != 0;
    window->was_waiting |= sample->flags & (SAMPLE_AFTER_SLEEP | SAMPLE_READING_CLOCK);
    if (sample->flags & SAMPLE_READING_CLOCK)
        return;
    uint64_t tick = (sample->timestamp - window->start + window->tick_ns / 2) / window->tick_ns;
    array_push(&window->hits, ((struct hit){tick, sample->weight, window->was_waiting}));
    window->was_waiting = false;
}

void cadence_add(struct cadence *cadence, const struct process_record *process, uint32_t thread,
                 const struct sample *sample)
{
    if (sample->flags & (SAMPLE_MEASURED | SAMPLE_BESIDE_PERF | SAMPLE_FIRST_IN_THREAD) ||
        process->tick_hz == 0 || process->tick_hz > NS_PER_SECOND)
        return;
    struct thread_cadence *window =
        thread < cadence->threads.count ? cadence->threads.items[thread] : NULL;
    if (!(window && window->samples) &&
        !(sample->flags & (SAMPLE_AFTER_SLEEP | SAMPLE_READING_CLOCK)))
        return;
    if (!window) {
        array_extend_to(&cadence->threads, (size_t)thread + 1);
        window = cadence->threads.items[thread] = mem_alloc(1, sizeof *window);
        window->tick_ns = NS_PER_SECOND / process->tick_hz;
        window->is_thinned = process->requested_hz < process->tick_hz;
    }
    add_tick(window, process, sample);
    if (window->samples == WINDOW)
        close_window(window);
}

struct cadence_verdict cadence_judge(const struct cadence *cadence)
{
    struct cadence_verdict sum = {0}, most = {0};
    for (uint32_t i = 0; i < cadence->threads.count; i++) {
        if (!cadence->threads.items[i])
            continue;
        struct cadence_verdict own = judge(cadence->threads.items[i]);
        sum.in_step_ns += own.in_step_ns;
        sum.polling_ns += own.polling_ns;
        if (own.in_step_ns != most.in_step_ns ? own.in_step_ns > most.in_step_ns
                                              : own.polling_ns > most.polling_ns) {
            most = own;
            sum.thread = i;
        }
    }
    return sum;
}

void cadence_free(struct cadence *cadence)
{
    for (size_t i = 0; i < cadence->threads.count; i++) {
        if (cadence->threads.items[i])
            array_free(&cadence->threads.items[i]->hits);
        free(cadence->threads.items[i]);
    }
    array_free(&cadence->threads);
}

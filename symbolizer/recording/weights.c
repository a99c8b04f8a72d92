#include "recording/weights.h"

#include "base/units.h"

#include <math.h>

enum {
    // A gap within this part of its nominal length is a whole period.
    TOLERANCE = 16,
    // Chance gives a longer gap to one tick in ten million.
    CHANCE_TICKS = 16,
    // Scaling by a count of n is biased by about 1/n, so threads with fewer are pooled.
    FEWEST_TICKS_ALONE = 32,
    MOST_PERIODS = 1 << 24,
    UNFOUNDED_DEVIATIONS = 6,
};

static uint64_t period_of(uint64_t hz)
{
    return hz && hz <= NS_PER_SECOND ? NS_PER_SECOND / hz : 0;
}

static uint64_t unit_of(const struct process_record *process)
{
    bool is_slower = process->requested_hz && process->requested_hz < process->tick_hz;
    return period_of(is_slower ? process->requested_hz : process->tick_hz);
}

uint64_t weights_nominal(const struct process_record *process, const struct sample *sample)
{
    if (sample->flags & SAMPLE_MEASURED)
        return period_of(process->requested_hz);
    return unit_of(process) * (1 + (sample->metadata < MOST_PERIODS ? sample->metadata : 0));
}

// Release 1.0 gave a perf signal whole or half periods.
static bool looks_measured(const struct process_record *process, uint64_t weight)
{
    uint64_t period = period_of(process->requested_hz);
    return process->requested_hz > process->tick_hz && period > 1 &&
           (weight % period == 0 || weight % (period / 2) == 0);
}

// It did not count the ticks in a long call either, which the clocks must then give away.
static struct weighing infer(struct thread_weights *thread, const struct process_record *process,
                             const struct sample *sample)
{
    uint64_t unit = unit_of(process), weight = sample->weight;
    uint64_t since = thread->last_time ? thread->last_time : process->timestamp;
    bool ran_throughout = sample->timestamp - since <= weight + unit / TOLERANCE;
    bool is_late = sample->state == STATE_SYSTEM_CALL, was_late = thread->was_late;
    thread->last_time = sample->timestamp;
    thread->was_late = is_late;
    if (looks_measured(process, weight)) {
        thread->has_perf = true;
        return (struct weighing){POOL_NONE, weight};
    }
    if (sample->flags & SAMPLE_FIRST_IN_THREAD)
        return (struct weighing){POOL_FIRST_TICKS, unit};
    bool was_long_call = is_late && !ran_throughout && 2 * weight >= 7 * unit;
    if (was_long_call || (ran_throughout && !is_late && !was_late && !thread->has_perf))
        return (struct weighing){POOL_NONE, weight};
    if (thread->has_perf)
        return (struct weighing){POOL_TICKS_BESIDE_PERF, unit};
    // After a signal that came with its tick, the part of a period is what the call outlasted.
    uint64_t periods = (weight + (was_late ? unit / 2 : unit / TOLERANCE)) / unit;
    return (struct weighing){POOL_TICKS,
                             unit * (ran_throughout && is_late && periods ? periods : 1)};
}

static struct weighing as_recorded(const struct process_record *process,
                                   const struct sample *sample)
{
    if (sample->flags & SAMPLE_MEASURED)
        return (struct weighing){POOL_NONE, sample->weight};
    enum pool_kind pool = sample->flags & SAMPLE_FIRST_IN_THREAD ? POOL_FIRST_TICKS
                          : sample->flags & SAMPLE_BESIDE_PERF   ? POOL_TICKS_BESIDE_PERF
                                                                 : POOL_TICKS;
    return (struct weighing){pool, weights_nominal(process, sample)};
}

static struct weighing weigh(struct weights *weights, struct thread_weights *thread,
                             const struct process_record *process, const struct sample *sample)
{
    struct weighing own = {POOL_NONE, sample->weight};
    if (unit_of(process) == 0)
        return own;
    struct weighing counted = process->flags & PROCESS_KEEPS_BOOKS ? as_recorded(process, sample)
                                                                   : infer(thread, process, sample);
    // The agent's time stays out of the pools, so that the totals of rotated files add up.
    if (counted.pool == POOL_NONE || sample->flags & SAMPLE_IGNORE)
        return own;
    // Spread over the pool, such a gap would falsify samples far from it. But work that drifts
    // slowly through the tick makes up for its misses with runs of hits.
    const struct pool *pool = &thread->pools[counted.pool];
    uint64_t credit = excess(pool->nominal_ns, pool->cpu_ns);
    if (own.weight > 2 * counted.weight + CHANCE_TICKS * period_of(process->tick_hz) + credit) {
        weights->blind_ns += own.weight - counted.weight;
        return own;
    }
    uint64_t error = excess(own.weight, counted.weight) + excess(counted.weight, own.weight);
    bool is_whole = counted.pool != POOL_FIRST_TICKS && error <= counted.weight / TOLERANCE;
    return is_whole ? own : counted;
}

struct weighing weights_add(struct weights *weights, const struct process_record *process,
                            uint32_t index, const struct sample *sample)
{
    array_extend_to(&weights->threads, (size_t)index + 1);
    struct thread_weights *thread = &weights->threads.items[index];
    struct weighing weighing = weigh(weights, thread, process, sample);
    if (weighing.pool == POOL_NONE) {
        *(sample->flags & SAMPLE_IGNORE ? &weights->agent_ns : &thread->unpooled_ns) +=
            weighing.weight;
        return weighing;
    }
    struct pool *pool = &thread->pools[weighing.pool];
    pool->cpu_ns += sample->weight;
    pool->nominal_ns += weighing.weight;
    return weighing;
}

void weights_free(struct weights *weights)
{
    array_free(&weights->threads);
}

static uint64_t portion(uint64_t total, uint64_t part, uint64_t parts)
{
    return part >= parts ? total : (uint64_t)((__uint128_t)total * part / parts);
}

uint64_t divider_take(struct divider *divider, uint64_t part)
{
    if (divider->parts == 0)
        return 0;
    uint64_t before = portion(divider->total, divider->taken_parts, divider->parts);
    divider->taken_parts += part;
    return portion(divider->total, divider->taken_parts, divider->parts) - before;
}

static struct divider close_pool(struct scales *scales, struct pool pool)
{
    scales->host_ns += pool.cpu_ns;
    return (struct divider){pool.cpu_ns, pool.nominal_ns, 0};
}

// What a start routine's threads bring to it.
struct gathering {
    struct pool pool;
    uint64_t other_ns, unit;
    uint64_t few_ticks_ns; // nominal, of the threads that have few
};

static uint64_t unit_of_thread(const struct catalog *catalog, uint32_t thread)
{
    return unit_of(&catalog->images.items[catalog->threads.items[thread].image].record);
}

static bool has_few_ticks(struct pool pool, uint64_t unit)
{
    return pool.cpu_ns < FEWEST_TICKS_ALONE * unit && pool.nominal_ns < FEWEST_TICKS_ALONE * unit;
}

static void count_few_ticks(const struct thread_weights *thread, uint64_t unit,
                            struct gathering *routine)
{
    routine->unit = unit > routine->unit ? unit : routine->unit;
    for (unsigned kind = 0; kind < POOL_FIRST_TICKS; kind++)
        if (has_few_ticks(thread->pools[kind], unit))
            routine->few_ticks_ns += thread->pools[kind].nominal_ns;
}

static void gather_thread(struct scales *scales, const struct thread_weights *thread,
                          uint32_t index, struct gathering *routine)
{
    uint64_t unit = unit_of_thread(scales->catalog, index);
    // Where they are few even together, pooling would only blur each thread's total.
    bool is_worth_pooling = routine->few_ticks_ns >= FEWEST_TICKS_ALONE * unit;
    routine->other_ns += thread->unpooled_ns;
    scales->host_ns += thread->unpooled_ns;
    for (unsigned kind = 0; kind < POOL_NONE; kind++) {
        struct pool pool = thread->pools[kind];
        if (kind != POOL_FIRST_TICKS && pool.nominal_ns &&
            !(is_worth_pooling && has_few_ticks(pool, unit))) {
            struct divider *alone = &scales->of_threads[(size_t)index * POOL_NONE + kind];
            *alone = close_pool(scales, pool);
            routine->other_ns += alone->total;
        } else {
            routine->pool.cpu_ns += pool.cpu_ns;
            routine->pool.nominal_ns += pool.nominal_ns;
        }
    }
}

static bool is_unfounded(const struct gathering *routine)
{
    double expected = share_of(routine->pool.cpu_ns, routine->unit);
    double met = share_of(routine->pool.nominal_ns, routine->unit);
    return met < expected / 2 && met < expected - UNFOUNDED_DEVIATIONS * sqrt(expected);
}

static void close_routine(struct scales *scales, size_t index, struct gathering *routine)
{
    uint64_t uncovered_ns = scales->catalog->routines.items[index].uncovered_ns;
    if (routine->pool.nominal_ns) {
        routine->pool.cpu_ns += uncovered_ns;
        scales->unfounded_ns += is_unfounded(routine) ? routine->pool.cpu_ns : 0;
    } else if (routine->other_ns) {
        scales->of_routines[2 * index + 1] = (struct divider){uncovered_ns, routine->other_ns, 0};
        scales->host_ns += uncovered_ns;
    }
    scales->of_routines[2 * index] = close_pool(scales, routine->pool);
}

void scales_init(struct scales *scales, const struct weights *weights,
                 const struct catalog *catalog)
{
    *scales = (struct scales){
        .catalog = catalog,
        .thread_count = weights->threads.count,
        .routine_count = catalog->routines.count,
        .of_threads = mem_alloc(weights->threads.count * POOL_NONE, sizeof(struct divider)),
        .of_routines = mem_alloc(catalog->routines.count * 2, sizeof(struct divider)),
    };
    struct gathering *routines = mem_alloc(catalog->routines.count, sizeof *routines);
    for (uint32_t i = 0; i < weights->threads.count; i++)
        count_few_ticks(&weights->threads.items[i], unit_of_thread(catalog, i),
                        &routines[catalog->threads.items[i].routine]);
    for (uint32_t i = 0; i < weights->threads.count; i++)
        gather_thread(scales, &weights->threads.items[i], i,
                      &routines[catalog->threads.items[i].routine]);
    for (size_t i = 0; i < catalog->routines.count; i++)
        close_routine(scales, i, &routines[i]);
    free(routines);
}

uint64_t scales_apply(struct scales *scales, uint32_t thread, enum pool_kind pool, uint64_t weight)
{
    size_t routine = scales->catalog->threads.items[thread].routine;
    // A damaged dump can read otherwise the second time.
    if (routine >= scales->routine_count || (pool != POOL_NONE && thread >= scales->thread_count))
        return weight;
    struct divider *of_routine = &scales->of_routines[2 * routine];
    if (pool != POOL_NONE) {
        struct divider *alone = &scales->of_threads[(size_t)thread * POOL_NONE + pool];
        weight = divider_take(alone->parts ? alone : of_routine, weight);
    }
    return weight + divider_take(of_routine + 1, weight);
}

void scales_restart(struct scales *scales)
{
    for (size_t i = 0; i < scales->thread_count * POOL_NONE; i++)
        scales->of_threads[i].taken_parts = 0;
    for (size_t i = 0; i < scales->routine_count * 2; i++)
        scales->of_routines[i].taken_parts = 0;
}

void scales_free(struct scales *scales)
{
    free(scales->of_threads);
    free(scales->of_routines);
}

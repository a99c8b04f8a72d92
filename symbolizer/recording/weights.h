// What a CPU sample weighs. Shares come from counts, and the kernel's clock only sets the scale.
//
// A tick is recorded with the CPU time since the sample before. That is a biased weight: ticks are
// sparse among short bursts, and the gap that they leave falls to whatever runs next. But each tick
// is equally likely to find any moment of work, so all ticks of a thread are worth the same. Those
// whose gap is a whole period keep it. The others are pooled, and share the sum of their gaps.
// Everything is summed over the whole dump, so no weight depends on what is selected.
#ifndef RECORDING_WEIGHTS_H
#define RECORDING_WEIGHTS_H

#include "recording/catalog.h"

enum pool_kind {
    POOL_TICKS,
    POOL_TICKS_BESIDE_PERF,
    POOL_FIRST_TICKS, // always that of the start routine
    POOL_NONE,
};

struct pool {
    uint64_t cpu_ns;
    uint64_t nominal_ns; // the periods of its samples
};

struct thread_weights {
    struct pool pools[POOL_NONE];
    uint64_t unpooled_ns;
    // For dumps of release 1.0, which do not tell how a sample was taken.
    uint64_t last_time;
    bool was_late, has_perf;
};

struct weights {
    ARRAY(struct thread_weights) threads; // by the catalog's
    uint64_t agent_ns;                    // in samples of its own work
    uint64_t blind_ns; // in gaps too long for chance, each of which one sample has to stand for
};

struct weighing {
    enum pool_kind pool;
    uint64_t weight; // nominal in a pool, and final otherwise
};

static inline bool weights_take(const struct sample *sample)
{
    return sample->event == EVENT_CPU && sample->flags & (SAMPLE_UPDATE_STATS | SAMPLE_IGNORE);
}

// Takes each such sample once, those of a thread in order.
struct weighing weights_add(struct weights *weights, const struct process_record *process,
                            uint32_t thread, const struct sample *sample);
void weights_free(struct weights *weights);
// The time that a tick's sample stands for by count alone; 0 if the process's record was lost.
uint64_t weights_nominal(const struct process_record *process, const struct sample *sample);

// Divides a total in proportion to parts that come one by one. If all come, nothing is lost.
struct divider {
    uint64_t total, parts, taken_parts;
};

uint64_t divider_take(struct divider *divider, uint64_t part);

// The pools as they end up. A thread with few ticks adds them to its start routine's pool, together
// with the time that such threads used after their last sample. If that pool has no sample, the
// routine's other samples share that time in proportion.
struct scales {
    const struct catalog *catalog;
    size_t thread_count, routine_count;
    struct divider *of_threads;  // POOL_NONE for each
    struct divider *of_routines; // two for each: the pool, and what the other samples share
    uint64_t host_ns;            // all the host's samples together
    uint64_t unfounded_ns;       // of routines that met far fewer ticks than their time is worth
};

void scales_init(struct scales *scales, const struct weights *weights,
                 const struct catalog *catalog);
// The final weight for `weight`, which is the sum of some weighings. Ask once for each sample.
uint64_t scales_apply(struct scales *scales, uint32_t thread, enum pool_kind pool, uint64_t weight);
// Lets every sample be asked for again.
void scales_restart(struct scales *scales);
void scales_free(struct scales *scales);

#endif

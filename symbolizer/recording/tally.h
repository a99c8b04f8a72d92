// Sums samples as they stream by, into one row for each distinct stack and set of labels. Nothing
// is resolved or selected yet, except by time.
#ifndef RECORDING_TALLY_H
#define RECORDING_TALLY_H

#include "format/block.h"
#include "recording/cadence.h"
#include "recording/live_heap.h"
#include "recording/sites.h"
#include "recording/wall_batch.h"
#include "recording/weights.h"

// Beside enum sample_event: CPU time for which there is no sample.
enum {
    EVENT_UNSAMPLED = EVENT_COUNT,
    EVENT_UNCOVERED,
};

// Indexes are the catalog's, or the tally's for the stack and the evidence.
struct tally_key {
    uint32_t thread, stack;
    uint32_t evidence; // plus one
    uint32_t tag, vm_tag;
    uint32_t details[MAX_DETAILS]; // see details.h. Of uncovered time, the first is a routine
    uint16_t flags; // those of enum sample_flag that change the stack or its place in time
    uint16_t pool;  // cpu: enum pool_kind
    uint16_t event, state;
};

// Selects the times t with from_ns < t <= to_ns, and time 0 too if from_ns is 0.
struct time_range {
    uint64_t from_ns, to_ns;
};

struct sample_list {
    struct profile_sample *items;
    size_t count, capacity;
};

struct tally {
    struct catalog *catalog;
    const struct selection *selection;
    bool keeps_samples;
    bool keeps_wall_samples;  // whatever their time, which they have only once they are laid out
    struct stack_tree stacks; // of sites
    struct interner keys;     // struct tally_key, by row
    struct interner evidence; // struct evidence
    ARRAY(struct profile_amount) amounts; // by row
    struct sample_list samples;           // their rows are the tally's
    struct live_heap heap;
    ARRAY(struct wall_batch) batches; // by thread

    // Of the whole dump, whatever the time.
    struct event_total {
        uint64_t samples, weight;
    } totals[EVENT_COUNT];
    uint64_t ignored_samples;
    struct weights weights;
    struct cadence cadence;
    uint64_t truncated_samples, broken_samples;
    uint64_t malformed_records;

    uint64_t summed_weight;
    uint32_t fresh_sites[SAMPLE_MAX_FRAMES];
    struct block_decoder decoder;
};

void tally_init(struct tally *tally, struct catalog *catalog, const struct selection *selection,
                bool keeps_samples);
void tally_free(struct tally *tally);

// Takes every record of an image, and uses those that hold samples or CPU time.
void tally_add(struct tally *tally, uint32_t image, const struct record *record);
// Brings the rows up to date with the records so far.
void tally_settle(struct tally *tally);
// The row for an image's CPU time that has no stack.
uint32_t tally_unsampled_row(struct tally *tally, uint32_t image);
// Adds a sample of a row to the row's amount.
void tally_count(const struct tally *tally, const struct profile_sample *sample,
                 struct profile_amount *amount);

static inline const struct tally_key *tally_key(const struct tally *tally, uint32_t row)
{
    return (const struct tally_key *)(const void *)tally->keys.keys.items[row].data;
}

static inline uint32_t tally_image(const struct tally *tally, uint32_t row)
{
    return tally->catalog->threads.items[tally_key(tally, row)->thread].image;
}

// --from and --to, in a run's own time.
struct time_range time_range_of(const struct selection *selection, const struct run *run);
// False if the sample lies outside the range. Waits are cut to their part inside it.
bool time_range_clip(struct time_range range, unsigned event, struct profile_sample *sample);

#endif

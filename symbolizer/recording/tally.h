// Sums samples as they stream by, into one row for each distinct stack and set of the traits that
// are needed. Nothing is resolved yet, and nothing is selected but the events and the time.
#ifndef RECORDING_TALLY_H
#define RECORDING_TALLY_H

#include "recording/live_heap.h"
#include "recording/peers.h"
#include "recording/stack_index.h"
#include "recording/stacks.h"
#include "recording/time_range.h"
#include "recording/wall_batch.h"

// Indexes are the catalog's, or the tally's for the stack and the evidence.
struct tally_key {
    uint32_t thread; // or the first of its peers
    uint32_t stack;
    uint32_t evidence; // plus one
    uint32_t tag, vm_tag;
    uint32_t details[MAX_DETAILS]; // see details.h. Of uncovered time, the first is a routine
    uint32_t flags; // those of enum sample_flag that speak of the stack or its place in time
    uint8_t pool;   // cpu: enum pool_kind
    uint8_t state;
    uint16_t event;
};

struct tally {
    struct catalog *catalog;
    const struct selection *selection;
    struct needs needs;      // the request's and the selection's
    bool keeps_wall_samples; // whatever their time, which they have only once they are laid out
    bool is_replay;          // its CPU samples came with their final weights
    // It has stopped, because most of its rows told apart threads that a replay can sum.
    bool wants_replay;

    struct stack_index stacks;
    struct interner keys;         // struct tally_key, by row
    struct interner evidence;     // struct evidence
    ARRAY(struct amount) amounts; // by row
    struct sample_list samples;   // their rows are the tally's
    struct live_heap heap;

    // The rest is private.
    struct peers peers;
    ARRAY(struct wall_batch) batches;    // by thread
    unsigned seen_events, wanted_events; // 1 << enum sample_event
    bool wants_heap;
    struct id_list last_row_of_stack; // plus one
    ARRAY(bool) has_own_row;          // by stack
    size_t own_rows, own_stacks;      // of threads whose peers are not known yet
};

void tally_init(struct tally *tally, struct catalog *catalog, const struct selection *selection,
                struct needs needs, bool is_replay);
void tally_free(struct tally *tally);

// Takes the reader's last reading.
void tally_add(struct tally *tally, struct reader *reader, const struct reading *reading);
// Whether a profile of such samples may be asked for, by what has been read up to this reading.
bool tally_wants(struct tally *tally, const struct reading *reading, enum sample_event wanted);
// Finds or adds the row that the reader's last reading has as a sample of `event`, and counts
// nothing.
uint32_t tally_row(struct tally *tally, struct reader *reader, const struct reading *reading,
                   unsigned event);
// Brings the rows up to date with the readings so far.
void tally_settle(struct tally *tally);
// The row for an image's CPU time that has no stack.
uint32_t tally_unsampled_row(struct tally *tally, uint32_t image);
// Adds a sample of a row to the row's amount.
void tally_count(const struct tally *tally, const struct timed_sample *sample,
                 struct amount *amount);
// A row's stack, as a profile of that selection shows it.
void tally_show_stack(const struct tally *tally, const struct tally_key *key,
                      const struct selection *selection, struct shown_stack *stack);

static inline const struct tally_key *tally_key(const struct tally *tally, uint32_t row)
{
    return (const struct tally_key *)(const void *)tally->keys.keys.items[row].data;
}

static inline uint32_t tally_image(const struct tally *tally, uint32_t row)
{
    return tally->catalog->threads.items[tally_key(tally, row)->thread].image;
}

#endif

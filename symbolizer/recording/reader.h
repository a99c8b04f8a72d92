// The one way from a dump to its samples. Every other record goes into the catalog on the way.
#ifndef RECORDING_READER_H
#define RECORDING_READER_H

#include "dump/set.h"
#include "format/block.h"
#include "recording/events.h"
#include "recording/weights.h"

// Beside enum sample_event: CPU time for which there is no sample. It comes as one without a stack.
enum {
    EVENT_UNSAMPLED = EVENT_COUNT,
    EVENT_UNCOVERED, // its metadata is the start routine, as an index of the catalog
};

// A sample, and what the catalog knows of it. Valid until the next is read.
struct reading {
    const struct sample *sample;
    uint32_t image, thread;
    const struct process_record *process;
    struct run *run;
    uint64_t time_ns; // since its run began
    struct weighing weighing;
};

// Leaf first. All but the first `fresh` are those of the last stack that was asked for.
struct site_stack {
    const uint32_t *sites;
    uint32_t count, fresh;
};

struct reader {
    struct weights weights; // of the samples so far
    uint64_t malformed_records;
    bool shows_progress; // at first

    // The rest is private.
    struct catalog *catalog;
    struct dump_set *files;
    struct dump_file *only_file;
    struct scales *scales; // in a replay
    uint64_t records, summed_weight;
    struct reading reading;
    struct sample stackless;
    bool is_in_block, has_bad_weight;
    uint32_t tid; // of the block's last sample
    // So many outermost `sites` and `digests` still hold.
    uint32_t known_frames, known_digests;
    uint32_t sites[SAMPLE_MAX_FRAMES];
    uint64_t digests[SAMPLE_MAX_FRAMES + 1];
    struct block_decoder decoder;
};

// Reads all the files, or `only_file` of them.
struct reader *reader_create(struct catalog *catalog, struct dump_set *files,
                             struct dump_file *only_file);
// Reads again what a reader has read to its end, and leaves the catalog as it is. With the scales
// from that first time, each CPU sample has its final weight and is in no pool.
struct reader *reader_replay(const struct reader *first, struct scales *scales);
void reader_destroy(struct reader *reader);

// NULL at the end, from where it goes on if the files grow. Skips the events of later releases.
const struct reading *reader_next(struct reader *reader);
// Of the last reading.
struct site_stack reader_stack(struct reader *reader);
// For each of its frames, a hash of that frame, its callers, and what they mean in the image.
const uint64_t *reader_digests(struct reader *reader);

// Whether a sample is one of the host's that profiles hold.
static inline bool sample_is_profiled(const struct sample *sample)
{
    return !(sample->flags & SAMPLE_IGNORE) &&
           (sample->flags & SAMPLE_UPDATE_STATS || sample->event == EVENT_MARK) &&
           !is_bookkeeping(sample->event, sample->weight);
}

#endif

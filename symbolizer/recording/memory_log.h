// Follows the memory of the selected processes while a dump is read: the size of their heaps, and
// every change to their mappings. A zeroed log is empty.
#ifndef RECORDING_MEMORY_LOG_H
#define RECORDING_MEMORY_LOG_H

#include "recording/address_space.h"
#include "recording/curve.h"
#include "recording/releases.h"
#include "recording/tally.h"

struct memory_log {
    struct curve heap; // by date, without the ends of images
    ARRAY(uint64_t) heap_by_image;
    uint64_t most_blocks; // about how many sampled blocks were in use at once
    ARRAY(struct mapping_change) mappings;
    struct releases releases;
    struct map
        unmatched; // by id and image: a block's weight, or the time of a free that came first
};

// Takes the reader's last reading.
void memory_log_add(struct memory_log *log, struct tally *tally, struct reader *reader,
                    const struct reading *reading);
void memory_log_free(struct memory_log *log);

// When a change counts in a curve: what came before the range counts from its start.
static inline uint64_t date_within(const struct run *run, struct time_range range, uint64_t time_ns)
{
    return run->start_realtime_ns + larger(time_ns, range.from_ns);
}

#endif

// The memory that was held at one moment: the events live, peak and mapped.
#ifndef PROFILE_SNAPSHOTS_H
#define PROFILE_SNAPSHOTS_H

#include "recording/contents.h"

// The last time at which an image had its memory. One that was killed had it until its run ended.
uint64_t image_memory_end(const struct catalog *catalog, uint32_t image);
// What a process has when it exits is a leak. So it counts again at the end of a run: at the times
// from this one on, which may be UINT64_MAX for none.
uint64_t image_leaks_from(const struct recording *recording, uint32_t image);
// Whether a reading takes or frees a block of the heap.
bool reading_changes_heap(const struct reading *reading);
// The block that it takes.
struct timed_sample heap_block_of(struct recording *recording, struct reader *reader,
                                  const struct reading *reading);
// By image, and then by time. Returns how many there are.
size_t sort_mappings(struct recording *recording);
// `peak_date` is for the peak event, which reads the dump again. Release it with live_heap_free().
struct live_heap snapshot_take(struct recording *recording, enum profile_event event,
                               uint64_t peak_date);

#endif

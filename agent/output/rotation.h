// The numbered files of a rotating run. Each process works out the current one from the clock, so
// they need not talk to each other. Signal-safe, in shelter.
#ifndef OUTPUT_ROTATION_H
#define OUTPUT_ROTATION_H

#include <stdint.h>

// 0 if the run does not rotate.
uint32_t rotation_sequence_at(uint64_t now);
uint64_t rotation_end_realtime(uint32_t sequence);

// These two open descriptors. `root` is an absolute path.
// The highest number that a file beside `root` has, from any run.
uint32_t rotation_last_on_disk(const char *root);
// Deletes this run's files beyond the number to keep.
void rotation_prune(const char *root);

#endif

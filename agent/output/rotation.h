// The numbered files of a rotating run. Each process works out the current one from the clock, so
// they need not talk to each other. Signal-safe, in shelter.
#ifndef OUTPUT_ROTATION_H
#define OUTPUT_ROTATION_H

#include "format/container.h"

// Sets the number and the end of the period that is running now.
void rotation_describe_period(struct dump_header *header);

// These two open descriptors. `root` is an absolute path.
// The highest number that a file beside `root` has, from any run.
uint32_t rotation_last_on_disk(const char *root);
// Deletes this run's files beyond the number to keep, counting back from `newest`.
void rotation_prune(const char *root, uint32_t newest);

#endif

// The statistics of sampling by bytes, at a mean `interval` between samples. Signal-safe and pure.
#ifndef EVENTS_ESTIMATE_H
#define EVENTS_ESTIMATE_H

#include <stdint.h>

// Counts the bytes up to and including the next sampled one, so it is at least 1.
uint64_t estimate_draw_interval(uint64_t *random_state, uint64_t interval);
// The bytes that one sampled allocation of `size` stands for. At interval 1, all are sampled.
uint64_t estimate_bytes(uint64_t size, uint64_t interval);

#endif

// The clock of all timestamps in a dump: CLOCK_MONOTONIC, as it reads outside any time namespace.
#ifndef DUMP_CLOCK_H
#define DUMP_CLOCK_H

#include <stdint.h>

uint64_t dump_clock_now_ns(void);

#endif

// What the kernel says of this process's memory. Signal-safe, in shelter.
#ifndef OS_RESIDENT_H
#define OS_RESIDENT_H

#include <stdint.h>

// All zero if /proc does not tell.
struct resident_sizes {
    uint64_t total_kib, highest_kib;
    uint64_t anonymous_kib; // with what is swapped out
};

struct resident_sizes resident_read(void);

#endif

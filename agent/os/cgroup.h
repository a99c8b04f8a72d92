// How often a CPU quota has held this process back. Signal-safe, in shelter.
#ifndef OS_CGROUP_H
#define OS_CGROUP_H

#include <stdint.h>

struct cgroup_counts {
    uint64_t id; // 0 if no cgroup above the process has a quota
    uint64_t periods, throttled_periods;
};

struct cgroup_counts cgroup_read_counts(void);

#endif

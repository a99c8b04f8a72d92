// A pid or a clock reading means something only within its namespace. Signal-safe, in shelter.
#ifndef LIFECYCLE_NAMESPACES_H
#define LIFECYCLE_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>

// Makes clock_now() leave out the offset of the time namespace. False if /proc does not tell it.
bool namespaces_read_clock_offset(void);
// The same, but cheaply, for a process whose run has begun.
void namespaces_align_clock(void);
// The calling process's pid namespace; 0 if /proc does not tell.
uint64_t namespaces_of_pid(void);

#endif

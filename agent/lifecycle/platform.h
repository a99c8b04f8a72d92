// Learns what the agent needs from glibc, the kernel and the loader. Normal context, at start-up.
#ifndef LIFECYCLE_PLATFORM_H
#define LIFECYCLE_PLATFORM_H

#include <stdbool.h>

// Checks glibc and the kernel, and readies the unwinder. Warns and returns false if it cannot work.
bool platform_init(void);
// Fills the parts of process.record that an exec sets.
void platform_describe_program(void);

#endif

// Learns what the agent needs from glibc, the kernel and the loader. Normal context, at start-up.
#ifndef LIFECYCLE_PLATFORM_H
#define LIFECYCLE_PLATFORM_H

#include "format/bytes.h"

// Checks glibc and the kernel, and readies the table of modules. Warns and returns false if it
// cannot work.
bool platform_init(void);
// Warns if it cannot. `fd` is libunwind's file, or -1 to look for that. Calls nothing in libc.
void platform_load_unwinder(int fd);
// Fills the parts of process.record that an exec sets. A command line is `given` where the program
// may have written over its own.
void platform_describe_program(struct bytes given);

#endif

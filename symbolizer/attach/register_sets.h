// A stopped thread's sets of registers, by their ELF note types.
#ifndef ATTACH_REGISTER_SETS_H
#define ATTACH_REGISTER_SETS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Returns how many bytes it has filled; 0 if the kernel has no such set.
size_t register_set_read(pid_t tid, unsigned type, void *ret, size_t size);
bool register_set_write(pid_t tid, unsigned type, const void *data, size_t size);

#endif

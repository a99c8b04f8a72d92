// Wraps the calls by which a program takes memory from the kernel. Like the allocators' wrappers,
// these are not exported.
#ifndef INTERPOSE_MEMORY_MAPS_H
#define INTERPOSE_MEMORY_MAPS_H

#include "arch/arch.h"

// Normal context, at start-up.
void memory_maps_redirect(void);
// Signal-safe. One of these calls, made through syscall().
long memory_maps_system_call(long number, const long *arguments, struct registers caller);

#endif

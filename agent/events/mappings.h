// Records every change to the memory that the program takes from the kernel itself. The reader puts
// them together, so the agent keeps no list. Signal-safe, and keeps errno.
#ifndef EVENTS_MAPPINGS_H
#define EVENTS_MAPPINGS_H

#include "arch/arch.h"

#include <link.h>

// A successful mmap, munmap, mremap, mprotect or pkey_mprotect, as the kernel takes it.
struct mapping_call {
    long number;
    const long *arguments;
    uintptr_t result;
    uint64_t began;
    struct registers caller;
};

// At start-up, or under the loader's lock. What this library maps counts as the heap.
void mappings_leave_to_allocator(const struct link_map *library);
// Whether a call that returns to `pc` is one to record.
bool mappings_are_watched(uintptr_t pc);
void mappings_see_call(const struct mapping_call *call);
// The program break has moved.
void mappings_see_break(uintptr_t from, uintptr_t to, uint64_t began, struct registers caller);
// The mapping around this address is a pool, whose objects count in the heap.
void mappings_see_pool(const void *address);

#endif

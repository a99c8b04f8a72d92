// Wraps the malloc family of whichever allocator the host uses, and the new, delete and extensions
// by which jemalloc or tcmalloc go around it. The wrappers are not exported, so a run that does not
// record allocations pays nothing for them.
#ifndef INTERPOSE_ALLOCATORS_H
#define INTERPOSE_ALLOCATORS_H

#include <stdbool.h>

// Whether the process's malloc is known to work before its library's constructors have run.
bool allocators_start_themselves(void);
// Normal context, at start-up. Points the present and future users of the allocator to the agent.
// Call it after other_allocators_redirect(), since it may pass its work on to one of those.
void allocators_redirect(void);

#endif

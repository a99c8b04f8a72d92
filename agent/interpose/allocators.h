// The ways into an allocator such as jemalloc or tcmalloc that go around the agent's malloc(): its
// own new and delete, its extensions, and all of it if it was loaded ahead of the agent.
//
// These wrappers are not exported. An export would capture the operators of every library loaded
// later, even one that brings its own, and even in a run that records no allocations.
#ifndef INTERPOSE_ALLOCATORS_H
#define INTERPOSE_ALLOCATORS_H

// Normal context, at start-up. Points the present and future users of those ways to the agent.
void allocators_redirect(void);

#endif

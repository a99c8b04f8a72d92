// C++'s new and delete, where an allocator such as jemalloc or tcmalloc defines them and so goes
// around malloc(). The C++ runtime's own call malloc(), and need nothing.
//
// These are not exported. An export would capture the operators of every library loaded later,
// even one that brings its own, and even in a run that records no allocations.
#ifndef INTERPOSE_OPERATORS_H
#define INTERPOSE_OPERATORS_H

// Normal context, at start-up. Points the present and future users of such operators to the agent.
void operators_redirect(void);

#endif

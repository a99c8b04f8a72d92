// Starts a thread that libc knows nothing of. Signal-safe.
#ifndef ARCH_BARE_THREAD_H
#define ARCH_BARE_THREAD_H

#include <stdatomic.h>
#include <stddef.h>

enum {
    // More than all the agent's thread-local variables, which lie together.
    AGENT_LOCALS_SIZE = 4096
};

// The memory that such a thread needs for the agent's thread-local variables.
size_t arch_bare_thread_locals_size(void);
// clone() with `flags`. `memory` holds the stack, and its last bytes the thread-local variables,
// which start as zeros and then keep their values. *tid is set now and cleared, with a futex wake,
// once the thread is done with the memory. Returns that id or a negative errno.
long arch_bare_thread_start(unsigned long flags, void (*function)(void), char *memory, size_t size,
                            atomic_int *tid);

#endif

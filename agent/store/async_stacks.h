// A fixed pool of the stacks that queued work. Equal stacks share an entry, so a long queue needs
// few. A stale or made-up handle is refused. Signal-safe and lock-free. The pool is mapped by the
// first async_stacks_add(), which the agent's own handler never calls.
//
// Ordering: an entry's state is a sequence lock. The writer claims it, fences, writes, and releases
// it; a reader acquires it, copies, fences, and reads it again.
#ifndef STORE_ASYNC_STACKS_H
#define STORE_ASYNC_STACKS_H

#include "format/frame.h"

enum {
    ASYNC_MAX_FRAMES = 128
};

// `count` is at most ASYNC_MAX_FRAMES. The handle holds one reference; 0 if the pool is full.
uint64_t async_stacks_add(const frame_t *frames, uint32_t count, uintptr_t function);
bool async_stacks_retain(uint64_t handle);
void async_stacks_release(uint64_t handle);
// Copies up to `limit` frames and returns how many; 0 once the entry has gone to another stack.
// `function` may be NULL.
uint32_t async_stacks_read(uint64_t handle, frame_t *ret, uint32_t limit, uintptr_t *function);

#endif

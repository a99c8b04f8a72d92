// Samples allocations by bytes, at random intervals, and watches for their frees. Serves malloc and
// the allocators that report through the API alike. Signal-safe, and keeps errno.
#ifndef EVENTS_ALLOC_H
#define EVENTS_ALLOC_H

#include "events/live_set.h"
#include "os/syscall.h"

// Bytes until the calling thread's next sample; 0 until its first allocation.
extern THREAD_LOCAL uint64_t alloc_countdown;

// The whole cost of an allocation that is not sampled. If false, call alloc_is_sampled().
static inline bool alloc_passes(size_t size)
{
    if (__builtin_expect(size >= alloc_countdown, 0))
        return false;
    alloc_countdown -= size;
    return true;
}

// Call once all wrappers are in place. Until then nothing is sampled, since its free could go
// unseen, and no thread settles on "never".
void alloc_set_decided(void);
// After a false from alloc_passes(): draws the next interval, and says whether this one is sampled.
bool alloc_is_sampled(size_t size);
// `class_id` 0 stands for the size class. A null `address` records nothing.
void alloc_record(struct registers caller, const void *address, size_t size, uint64_t class_id);
// Call before the memory can be handed out again, if live_set_may_hold() it.
void alloc_record_free(const void *address);
// The two halves of that, for realloc(), which may fail. `id` may be 0.
uint64_t alloc_detach(const void *address);
void alloc_finish_free(uint64_t id);
void alloc_reattach(const void *address, uint64_t id);
// The bytes that the calling thread has asked for, modulo 2^64. If that grows during a call, a
// wrapper further in has seen the allocation.
uint64_t alloc_bytes_seen(void);
uint64_t alloc_new_id(void);
void alloc_after_fork(void);

// Bracket allocations that are the agent's own, and so not sampled. alloc_resume() takes what
// alloc_suspend() returned, and says whether the calling thread allocated in between.
uint64_t alloc_suspend(void);
bool alloc_resume(uint64_t countdown);

#endif

#include "store/async_stacks.h"

#include "os/clock.h"
#include "os/log.h"
#include "os/syscall.h"

#include <stdatomic.h>

// A handle is a generation and an index. An entry's state is its generation and its reference
// count, which is WRITING while it changes.
#define GENERATION_MASK (~0ULL << 32)
#define WRITING UINT32_MAX

enum {
    ENTRY_COUNT = 4096,
    PROBES = 32,
};

struct entry {
    _Atomic uint64_t state;
    // A search compares these without a reference.
    _Atomic uint64_t hash;
    _Atomic uint32_t count;
    uintptr_t function;
};

struct wanted {
    uint64_t hash;
    uint32_t count;
    uintptr_t function;
};

struct pool {
    struct entry entries[ENTRY_COUNT];
    frame_t frames[ENTRY_COUNT][ASYNC_MAX_FRAMES];
};

static struct pool *_Atomic the_pool;

static struct pool *get_pool(void)
{
    struct pool *pool = the_pool, *none = NULL;
    if (pool || !(pool = sys_map(sizeof *pool)))
        return pool;
    if (!atomic_compare_exchange_strong(&the_pool, &none, pool))
        sys(munmap, pool, sizeof *pool);
    return the_pool;
}

static struct entry *entry_of(uint64_t handle)
{
    bool is_possible = the_pool && handle & GENERATION_MASK && (uint32_t)handle < ENTRY_COUNT;
    return is_possible ? &the_pool->entries[(uint32_t)handle] : NULL;
}

static bool is_current(uint64_t state, uint64_t handle)
{
    return !((state ^ handle) & GENERATION_MASK) && (uint32_t)state != WRITING;
}

// Once its last reference is gone, a handle is stale for good.
static bool change_references(uint64_t handle, int change)
{
    struct entry *entry = entry_of(handle);
    if (!entry)
        return false;
    uint64_t state = atomic_load(&entry->state);
    do {
        if (!is_current(state, handle) || (uint32_t)state == 0 ||
            (uint32_t)state + (uint32_t)change == WRITING)
            return false;
    } while (!atomic_compare_exchange_weak(&entry->state, &state, state + (uint64_t)change));
    return true;
}

bool async_stacks_retain(uint64_t handle)
{
    return change_references(handle, 1);
}

void async_stacks_release(uint64_t handle)
{
    change_references(handle, -1);
}

static uint64_t hash_of(const frame_t *frames, uint32_t count, uintptr_t function)
{
    uint64_t hash = function;
    for (uint32_t i = 0; i < count; i++) {
        hash = (hash ^ frames[i]) * 0x9e3779b97f4a7c15ULL;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t claim(struct pool *pool, uint32_t index, struct wanted wanted,
                      const frame_t *frames)
{
    struct entry *entry = &pool->entries[index];
    uint64_t state = atomic_load(&entry->state);
    uint64_t generation = max_u64(state + (1ULL << 32), 1ULL << 32);
    if ((uint32_t)state ||
        !atomic_compare_exchange_strong(&entry->state, &state, generation | WRITING))
        return 0;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&entry->hash, wanted.hash, memory_order_relaxed);
    atomic_store_explicit(&entry->count, wanted.count, memory_order_relaxed);
    entry->function = wanted.function;
    memcpy(pool->frames[index], frames, wanted.count * sizeof *frames);
    atomic_store(&entry->state, generation | 1);
    return generation | index;
}

uint64_t async_stacks_add(const frame_t *frames, uint32_t count, uintptr_t function)
{
    struct pool *pool = get_pool();
    struct wanted wanted = {.function = function, .count = count};
    wanted.hash = hash_of(frames, count, function);
    for (uint32_t probe = 0; pool && probe < PROBES; probe++) {
        uint32_t index = (uint32_t)(wanted.hash + probe) % ENTRY_COUNT;
        const struct entry *entry = &pool->entries[index];
        uint64_t state = atomic_load(&entry->state), handle = (state & GENERATION_MASK) | index;
        if ((uint32_t)state != WRITING && entry->hash == wanted.hash && entry->count == count &&
            async_stacks_retain(handle))
            return handle;
    }
    for (uint32_t probe = 0; pool && probe < PROBES; probe++) {
        uint64_t handle =
            claim(pool, (uint32_t)(wanted.hash + probe) % ENTRY_COUNT, wanted, frames);
        if (handle)
            return handle;
    }
    log_warn(TOPIC_ASYNC, "too many different async stacks are held, so some work shows without "
                          "the stack that queued it; is each one released?");
    return 0;
}

uint32_t async_stacks_read(uint64_t handle, frame_t *ret, uint32_t limit, uintptr_t *function)
{
    const struct entry *entry = entry_of(handle);
    if (!entry || !is_current(atomic_load(&entry->state), handle))
        return 0;
    uint32_t count = (uint32_t)min_u64(entry->count, limit);
    memcpy(ret, the_pool->frames[(uint32_t)handle], count * sizeof *ret);
    if (function)
        *function = entry->function;
    // A handle that was released once too often may lose its entry even while it is in use.
    atomic_thread_fence(memory_order_acquire);
    return is_current(atomic_load(&entry->state), handle) ? count : 0;
}

#include "events/live_set.h"

#include "os/page.h"
#include "os/syscall.h"

enum {
    WAYS = 8,
    FIRST_BITS = 9,
    BITS_PER_LEVEL = 2,
    MAX_LEVELS = 11,
    // So many bytes of addresses share a bucket, and so many a run of neighbouring buckets.
    WINDOW_BITS = 7,
    RUN_BITS = 14,
};

struct bucket {
    _Atomic uintptr_t addresses[WAYS]; // 0 where free
    _Atomic uint64_t ids[WAYS];
};

struct place {
    struct bucket *bucket; // NULL for none
    unsigned way;
};

BULKY _Atomic uint8_t live_filter[LIVE_FILTER_SIZE];
atomic_bool live_set_is_used;

// An address has one bucket in each level, and goes into the largest with room. Nothing ever moves.
static struct bucket *_Atomic levels[MAX_LEVELS];
static atomic_uint level_count;

static size_t bucket_count(unsigned level)
{
    return (size_t)1 << (FIRST_BITS + BITS_PER_LEVEL * level);
}

static struct bucket *bucket_of(unsigned level, uintptr_t address)
{
    uint64_t run = ((address >> RUN_BITS) + level) * 0x9e3779b97f4a7c15ULL >> 32;
    return &levels[level][(run + (address >> WINDOW_BITS)) & (bucket_count(level) - 1)];
}

static struct place find(uintptr_t address)
{
    for (unsigned level = level_count; level-- > 0;) {
        struct bucket *bucket = bucket_of(level, address);
        for (unsigned way = 0; way < WAYS; way++)
            if (atomic_load_explicit(&bucket->addresses[way], memory_order_relaxed) == address)
                return (struct place){bucket, way};
    }
    return (struct place){0};
}

// False if there is no memory. Threads that race add the same level once.
static bool add_level(unsigned level)
{
    size_t size = bucket_count(level) * sizeof(struct bucket);
    struct bucket *none = NULL, *made = level < MAX_LEVELS ? sys_map(size) : NULL;
    if (!made)
        return false;
    if (!atomic_compare_exchange_strong(&levels[level], &none, made))
        sys(munmap, made, size);
    atomic_compare_exchange_strong(&level_count, &level, level + 1);
    return true;
}

static struct place claim(uintptr_t address)
{
    unsigned count;
    do {
        count = level_count;
        for (unsigned level = count; level-- > 0;) {
            struct bucket *bucket = bucket_of(level, address);
            for (unsigned way = 0; way < WAYS; way++) {
                uintptr_t vacant = 0;
                if (!atomic_load_explicit(&bucket->addresses[way], memory_order_relaxed) &&
                    atomic_compare_exchange_strong(&bucket->addresses[way], &vacant, address))
                    return (struct place){bucket, way};
            }
        }
    } while (add_level(count));
    return (struct place){0};
}

static void adjust_filter(uintptr_t address, int change)
{
    _Atomic uint8_t *counter = live_filter_counter(address);
    uint8_t count = atomic_load_explicit(counter, memory_order_relaxed);
    while (count != UINT8_MAX &&
           !atomic_compare_exchange_weak(counter, &count, (uint8_t)(count + change)))
        continue;
}

static uint64_t swap_id(struct place place, uint64_t id)
{
    uint64_t before = atomic_load_explicit(&place.bucket->ids[place.way], memory_order_relaxed);
    atomic_store_explicit(&place.bucket->ids[place.way], id, memory_order_relaxed);
    return before;
}

uint64_t live_set_put(const void *pointer, uint64_t id)
{
    uintptr_t address = (uintptr_t)pointer;
    struct place place = live_set_may_hold(pointer) ? find(address) : (struct place){0};
    if (place.bucket)
        return swap_id(place, id);
    if (!live_set_is_used)
        live_set_is_used = true;
    adjust_filter(address, 1);
    place = claim(address);
    return place.bucket ? swap_id(place, id) : id;
}

uint64_t live_set_take(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    struct place place = address ? find(address) : (struct place){0};
    if (!place.bucket)
        return 0;
    uint64_t id = swap_id(place, 0);
    atomic_store_explicit(&place.bucket->addresses[place.way], 0, memory_order_release);
    adjust_filter(address, -1);
    return id;
}

void live_set_after_fork(void)
{
    if (!live_set_is_used)
        return;
    for (unsigned level = 0; level < level_count; level++)
        sys(madvise, levels[level], bucket_count(level) * sizeof(struct bucket), MADV_DONTNEED);
    live_set_is_used = false;
    for (size_t i = 0; i < sizeof live_filter; i++)
        atomic_store_explicit(&live_filter[i], 0, memory_order_relaxed);
}

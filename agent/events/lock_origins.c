#include "events/lock_origins.h"

#include "os/clock.h"
#include "os/shelter.h"
#include "record/capture.h"
#include "store/process.h"
#include "unwind/modules.h"

enum {
    MAX_ORIGINS = 1 << 14,
    MOST_PROBES = 32,
    ID_MASK = (1 << ORIGIN_ID_BITS) - 1,
};

// Written once, by whoever sets the digest. Origin 0 is none.
struct origin {
    _Atomic uint64_t digest; // odd once the frames are there
    frame_t frames[ORIGIN_FRAMES];
};

struct origin_bucket *lock_origin_buckets;
static struct origin *origins;

bool lock_origins_init(void)
{
    size_t size = sizeof *lock_origin_buckets << ORIGIN_BUCKET_BITS;
    origins = origins ? origins : sys_map(MAX_ORIGINS * sizeof *origins);
    // Since an earlier recording, locks have come and gone unseen.
    if (lock_origin_buckets)
        sys(madvise, lock_origin_buckets, size, MADV_DONTNEED);
    else if (origins)
        lock_origin_buckets = sys_map(size);
    return lock_origin_buckets;
}

static unsigned intern_origin(const frame_t *frames)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < ORIGIN_FRAMES; i++) {
        digest ^= frames[i];
        digest = random_next(&digest);
    }
    digest = (digest | 2) & ~1ULL;
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        unsigned id = 1 + (unsigned)((digest >> 32) + probe) % (MAX_ORIGINS - 1);
        uint64_t found = origins[id].digest;
        if (!found && atomic_compare_exchange_strong(&origins[id].digest, &found, digest)) {
            memcpy(origins[id].frames, frames, sizeof origins[id].frames);
            origins[id].digest = found = digest | 1;
        }
        if ((found & ~1ULL) == digest)
            return id;
    }
    return 0;
}

struct search {
    uintptr_t lock;
    struct registers caller;
    unsigned id;
};

static __attribute__((noinline)) void find_origin(void *argument)
{
    struct search *search = argument;
    frame_t frames[ORIGIN_FRAMES] = {0};
    struct sample unused;
    if (modules_find(search->lock))
        return;
    capture_sample(&(struct capture){.thread = current_thread,
                                     .at = search->caller,
                                     .origin = FROM_CALL,
                                     .frames = frames,
                                     .depth = ORIGIN_FRAMES,
                                     .capacity = ORIGIN_FRAMES},
                   &unused);
    search->id = frames[0] ? intern_origin(frames) : 0;
}

// The way that has this lock, or with 0 a free one; NULL if there is none.
static _Atomic uint64_t *find_way(struct origin_bucket *bucket, uintptr_t lock)
{
    for (unsigned way = 0; way < ORIGIN_WAYS; way++)
        if (atomic_load_explicit(&bucket->ways[way], memory_order_relaxed) >> ORIGIN_ID_BITS ==
            lock)
            return &bucket->ways[way];
    return NULL;
}

// Two threads may take the same way, and the loser's lock is then noted at its next use.
void lock_origins_see_use(uintptr_t lock, struct registers caller, bool insists)
{
    struct origin_bucket *bucket = lock_origin_bucket(lock);
    if (find_way(bucket, lock) || lock > FRAME_ADDRESS_MASK || !process_is_active())
        return;
    _Atomic uint64_t *way = find_way(bucket, 0);
    if (!way && !insists)
        return;
    struct search search = {lock, caller, 0};
    if (capture_has_room((uintptr_t)&search))
        find_origin(&search);
    else
        shelter_run(find_origin, &search);
    way = way ? way : &bucket->ways[lock / sizeof(uintptr_t) % (ORIGIN_WAYS - 1) + 1];
    *way = lock << ORIGIN_ID_BITS | search.id;
}

void lock_origins_forget(uintptr_t lock)
{
    for (_Atomic uint64_t *way; lock && (way = find_way(lock_origin_bucket(lock), lock));)
        *way = 0;
}

const frame_t *lock_origin_of(uintptr_t lock)
{
    _Atomic uint64_t *way = find_way(lock_origin_bucket(lock), lock);
    const struct origin *origin = &origins[way ? *way & ID_MASK : 0];
    return origin->digest & 1 ? origin->frames : NULL;
}

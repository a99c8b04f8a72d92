#include "interpose/allocators.h"

#include "events/mappings.h"
#include "interpose/allocation.h"
#include "interpose/rebind.h"
#include "os/log.h"
#include "os/next.h"
#include "store/ledger.h"
#include "store/process.h"

#include <malloc.h>

// Every function takes at most three words, which are passed on whether it has them or not.
typedef void *allocate_fn(size_t, size_t, size_t);
typedef int allocate_into_fn(void **, size_t, size_t);
typedef void *reallocate_fn(void *, size_t, size_t);
typedef void free_fn(void *, size_t, size_t);

// Aligned forms are tried with this alignment, and all with this size.
enum {
    TRIAL = 64
};

// One that may call another comes after it. Each has a function that frees what it returns.
#define FORMS_OF_NEW(apply, new, delete)                               \
    apply(new, a, delete, 0) apply(new##RKSt9nothrow_t, a, delete, 0)  \
        apply(new##St11align_val_t, a, delete##St11align_val_t, TRIAL) \
            apply(new##St11align_val_tRKSt9nothrow_t, a, delete##St11align_val_t, TRIAL)
#define FORMS_OF_DELETE(apply, name)                                     \
    apply(name) apply(name##RKSt9nothrow_t) apply(name##St11align_val_t) \
        apply(name##St11align_val_tRKSt9nothrow_t) apply(name##m) apply(name##mSt11align_val_t)

// clang-format off
// apply(name, bytes in terms of the arguments a and b, its free, b for a trial)
#define EACH_ALLOCATE(apply)                 \
    apply(malloc, a, free, 0)                \
    apply(calloc, a * b, free, 1)            \
    apply(memalign, b, free, TRIAL)          \
    apply(aligned_alloc, b, free, TRIAL)     \
    apply(valloc, a, free, 0)                \
    apply(pvalloc, a, free, 0)               \
    apply(mallocx, a, free, 0)               \
    FORMS_OF_NEW(apply, _Znwm, _ZdlPv)       \
    FORMS_OF_NEW(apply, _Znam, _ZdaPv)
#define EACH_REALLOCATE(apply) apply(realloc) apply(rallocx)
#define EACH_FREE(apply)                                                  \
    apply(free) apply(free_sized) apply(free_aligned_sized) apply(cfree)  \
    apply(dallocx) apply(sdallocx)                                        \
    FORMS_OF_DELETE(apply, _ZdlPv) FORMS_OF_DELETE(apply, _ZdaPv)
// clang-format on

#define DEFINE_ALLOCATE(name, bytes, free, trial)                                            \
    static void *real_##name;                                                                \
    WRAP_ALLOCATE(wrap_##name, ((allocate_fn *)real_##name), (size_t a, size_t b, size_t c), \
                  (a, b, c), bytes)
#define DEFINE_REALLOCATE(name)                                  \
    static void *real_##name;                                    \
    WRAP_REALLOCATE(wrap_##name, ((reallocate_fn *)real_##name), \
                    (void *address, size_t size, size_t c), (address, size, c))
#define DEFINE_FREE(name)                                                                 \
    static void *real_##name;                                                             \
    WRAP_FREE(wrap_##name, ((free_fn *)real_##name), (void *address, size_t b, size_t c), \
              (address, b, c))

static void *real_posix_memalign;
WRAP_POSIX_MEMALIGN(wrap_posix_memalign, ((allocate_into_fn *)real_posix_memalign))
EACH_ALLOCATE(DEFINE_ALLOCATE)
EACH_REALLOCATE(DEFINE_REALLOCATE)
EACH_FREE(DEFINE_FREE)

struct entry {
    struct rebinding rebinding;
    // Makes a trial allocation with `function`. NULL for a free, which may well be seen twice.
    void *(*try)(void *function, size_t argument);
    size_t argument;
    const char *free_name;
};

static void *try_allocate(void *function, size_t argument)
{
    return ((allocate_fn *)function)(TRIAL, argument, 0);
}

static void *try_allocate_into(void *function, size_t alignment)
{
    void *address;
    return ((allocate_into_fn *)function)(&address, alignment, TRIAL) ? NULL : address;
}

static void *try_reallocate(void *function, size_t flags)
{
    allocate_fn *allocate = (allocate_fn *)first_definition("malloc").address;
    uint64_t countdown = alloc_suspend();
    void *address = allocate(TRIAL, 0, 0);
    alloc_resume(countdown);
    return address ? ((reallocate_fn *)function)(address, 2 * (size_t)TRIAL, flags) : NULL;
}

#define REBINDING(name)                          \
    {                                            \
#name, (void *)wrap_##name, &real_##name \
    }
#define LIST_ALLOCATE(name, bytes, free, trial) {REBINDING(name), try_allocate, trial, #free},
#define LIST_REALLOCATE(name) {REBINDING(name), try_reallocate, 0, "free"},
#define LIST_FREE(name) {REBINDING(name), NULL, 0, NULL},

// clang-format off
static const struct entry entries[] = {
    {REBINDING(posix_memalign), try_allocate_into, TRIAL, "free"},
    EACH_ALLOCATE(LIST_ALLOCATE)
    EACH_REALLOCATE(LIST_REALLOCATE)
    EACH_FREE(LIST_FREE)
};
// clang-format on

enum {
    ENTRY_COUNT = sizeof entries / sizeof *entries
};

// A function that hands its work to a wrapped one would count twice. Which do so varies with the
// library and how it was built, and only a trial tells.
static bool is_seen_already(const struct entry *entry, void *function)
{
    free_fn *release = entry->try ? (free_fn *)first_definition(entry->free_name).address : NULL;
    if (!release)
        return false;
    uint64_t countdown = alloc_suspend();
    void *address = entry->try(function, entry->argument);
    bool is_seen = alloc_resume(countdown);
    if (address)
        release(address, TRIAL, 0);
    return is_seen;
}

bool allocators_start_themselves(void)
{
    static const char marks[][24] = {"gnu_get_libc_version", "mallctl", "tc_malloc", "mi_malloc"};
    const struct link_map *allocator = first_definition("malloc").owner;
    bool is_known = false;
    for (size_t i = 0; i < sizeof marks / sizeof *marks && !is_known; i++)
        is_known = definition_in(allocator, marks[i]).address;
    return is_known && allocator != _r_debug.r_map;
}

static void book_early_heap(void)
{
    struct mallinfo2 heap = RECENT(mallinfo2)();
    ledger.early_heap_bytes += heap.uordblks + heap.hblkhd;
}

void allocators_redirect(void)
{
    const struct link_map *allocator = first_definition("malloc").owner;
    const struct link_map *libc = first_definition("gnu_get_libc_version").owner;
    // Its calls to its own functions are direct, so no binding leads them here.
    if (allocator == _r_debug.r_map) {
        log_warn(TOPIC_SETUP,
                 "the program defines its own malloc, so the heap holds only what that takes "
                 "from a library or reports through sampler.h; the rest shows as mapped");
        return;
    }
    mappings_leave_to_allocator(allocator);
    // One that is not known may well pass its work on to libc.
    if (!process.is_attached && (allocator == libc || !allocators_start_themselves()))
        book_early_heap();
    struct rebinding chosen[ENTRY_COUNT];
    size_t count = 0;
    bool succeeded = true;
    for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; entry++) {
        struct definition found = first_definition(entry->rebinding.name);
        if (found.owner != allocator ||
            (allocator != libc && is_seen_already(entry, found.address)))
            continue;
        chosen[count++] = entry->rebinding;
        succeeded &= rebind_library(&found, &entry->rebinding);
    }
    if (!rebind_users(chosen, count) || !succeeded)
        log_warn(TOPIC_SETUP,
                 "cannot rebind the functions of %s, so allocations and frees go unseen",
                 allocator->l_name);
}

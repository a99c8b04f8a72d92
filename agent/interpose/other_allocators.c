#include "interpose/other_allocators.h"

#include "arch/arch.h"
#include "events/alloc.h"
#include "events/mappings.h"
#include "interpose/allocator_names.h"
#include "interpose/rebind.h"
#include "os/log.h"
#include "os/page.h"
#include "os/text.h"
#include "store/ledger.h"

#include <string.h>

typedef long any_function(long, long, long, long, long, long);

// One wrapped function. There may be several of one name, in different libraries.
struct slot {
    void *real;
    const struct allocator_shape *shape;
    uint8_t skipped;
    char name[47];
};

enum {
    SLOT_COUNT = 256
};

static BULKY struct slot slots[SLOT_COUNT];
static BULKY struct rebinding rebindings[SLOT_COUNT];
static size_t slots_used;

static size_t argument(const struct slot *slot, const long *arguments, unsigned number)
{
    return (size_t)arguments[slot->skipped + number - 1];
}

// These functions call each other in ways that vary, so each looks afterwards whether a wrapper
// further in has counted the bytes already.
static __attribute__((noinline)) long call_slot(const struct slot *slot, const long *a,
                                                struct registers caller)
{
    const struct allocator_shape *shape = slot->shape;
    any_function *real = (any_function *)slot->real;
    const void *freed = shape->freed ? (void *)argument(slot, a, shape->freed) : NULL;
    if (!shape->size) {
        if (shape->frees_heap)
            ledger.destroyed_heaps++;
        alloc_record_free(freed);
        return real(a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    size_t size =
        argument(slot, a, shape->size) * (shape->count ? argument(slot, a, shape->count) : 1);
    uint64_t id = freed ? alloc_detach(freed) : 0, seen = alloc_bytes_seen();
    long result = real(a[0], a[1], a[2], a[3], a[4], a[5]);
    const void *address = !shape->fills_first ? (void *)result
                          : (int)result       ? NULL
                                              : *(void **)a[0];
    if (address || size == 0)
        alloc_finish_free(id);
    else
        alloc_reattach(freed, id);
    if (!address || alloc_bytes_seen() - seen >= size || alloc_passes(size) ||
        !alloc_is_sampled(size))
        return result;
    if (shape->group == NAMES_MANGLED)
        mappings_see_pool(address);
    alloc_record(caller, address, size, 0);
    return result;
}

// clang-format off
#define SIXTEEN(apply, n)                                                               \
    apply(n##0) apply(n##1) apply(n##2) apply(n##3) apply(n##4) apply(n##5) apply(n##6) \
    apply(n##7) apply(n##8) apply(n##9) apply(n##a) apply(n##b) apply(n##c) apply(n##d) \
    apply(n##e) apply(n##f)
#define EACH_SLOT(apply)                                                            \
    SIXTEEN(apply, 0x0) SIXTEEN(apply, 0x1) SIXTEEN(apply, 0x2) SIXTEEN(apply, 0x3) \
    SIXTEEN(apply, 0x4) SIXTEEN(apply, 0x5) SIXTEEN(apply, 0x6) SIXTEEN(apply, 0x7) \
    SIXTEEN(apply, 0x8) SIXTEEN(apply, 0x9) SIXTEEN(apply, 0xa) SIXTEEN(apply, 0xb) \
    SIXTEEN(apply, 0xc) SIXTEEN(apply, 0xd) SIXTEEN(apply, 0xe) SIXTEEN(apply, 0xf)
// clang-format on

// Every function takes at most six words, which are passed on whether it has them or not.
#define DEFINE_WRAPPER(n)                                                                       \
    static long wrap_##n(long a, long b, long c, long d, long e, long f)                        \
    {                                                                                           \
        return call_slot(&slots[n], (const long[]){a, b, c, d, e, f}, ARCH_CALLER_REGISTERS()); \
    }
EACH_SLOT(DEFINE_WRAPPER)

// No table, whose relocations every process would pay for.
static void *wrapper_of(size_t index)
{
#define CHOOSE(n)     \
    if (index == (n)) \
        return (void *)wrap_##n;
    EACH_SLOT(CHOOSE)
    return NULL;
}

// A library that was unloaded often comes back to the same place.
static size_t slot_for(const char *name, const void *real)
{
    size_t i = 0;
    while (i < slots_used && (slots[i].real != real || strcmp(slots[i].name, name) != 0))
        i++;
    return i;
}

static bool wrap_function(const struct link_map *library, struct slot wanted)
{
    struct definition found = definition_in(library, wanted.name);
    if (!found.address)
        return true;
    size_t i = slot_for(wanted.name, found.address);
    if (i == SLOT_COUNT)
        return false;
    if (i == slots_used) {
        slots[slots_used++] = wanted;
        rebindings[i] = (struct rebinding){slots[i].name, wrapper_of(i), &slots[i].real};
    }
    return rebind_library(&found, &rebindings[i]);
}

static bool wrap_family(const struct link_map *library, const struct allocator_family *family)
{
    bool succeeded = true;
    for (const struct allocator_shape *shape = allocator_shapes; shape->stems; shape++) {
        for (const char *stem = shape->stems; shape->group & family->groups && *stem;) {
            struct slot slot = {.shape = shape, .skipped = family->skipped};
            int length = 0;
            while (stem[length] != ' ')
                length++;
            text_format(slot.name, sizeof slot.name, "%s%.*s", family->prefix, length, stem);
            succeeded &= wrap_function(library, slot);
            stem += length + 1;
        }
    }
    return succeeded;
}

static bool is_agent_function(const void *address)
{
    for (size_t i = 0; i < slots_used; i++)
        if (rebindings[i].wrapper == address)
            return true;
    return false;
}

static bool has_unwrapped(const struct link_map *library, const struct allocator_family *family)
{
    const void *mark = definition_in(library, family->mark).address;
    if (!mark || is_agent_function(mark))
        return false;
    // Those of the process's malloc have quicker wrappers, and a C++ runtime only calls that.
    return *family->prefix || (library != first_definition("malloc").owner &&
                               !definition_in(library, "_ZSt7nothrow").address);
}

void other_allocators_redirect(const struct link_map *first)
{
    bool has_wrapped = false, succeeded = true;
    // The program's calls to its own functions are direct, so no binding leads them here.
    for (const struct link_map *library = first == _r_debug.r_map ? first->l_next : first; library;
         library = library->l_next) {
        for (const struct allocator_family *family = allocator_families; family->prefix; family++) {
            if (!has_unwrapped(library, family))
                continue;
            has_wrapped = true;
            // Any library may have a new of its own, and map memory for other ends.
            if (family->groups != NAMES_MANGLED)
                mappings_leave_to_allocator(library);
            succeeded &= wrap_family(library, family);
        }
    }
    if (has_wrapped && !(rebind_users(rebindings, slots_used) && succeeded))
        log_warn(TOPIC_ALLOCATORS,
                 "cannot rebind all functions of the program's allocators, so some "
                 "allocations and frees go unseen");
}

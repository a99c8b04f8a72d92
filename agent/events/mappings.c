#include "events/mappings.h"

#include "events/alloc.h"
#include "record/record.h"
#include "store/process.h"
#include "unwind/modules.h"

enum {
    // A pool is told of again when its objects have moved on by so many bits of address.
    POOL_GRAIN_BITS = 16,
};

void mappings_leave_to_allocator(const struct link_map *library)
{
    unsigned module = modules_find((uintptr_t)library->l_ld);
    if (module)
        modules_get(module)->is_allocator = true;
}

bool mappings_are_watched(uintptr_t pc)
{
    if (!process_is_active() || !process_records(EVENT_MAP))
        return false;
    unsigned module = modules_find(pc);
    return !module || !modules_get(module)->is_allocator;
}

static struct call_event describe(enum map_change change, uintptr_t address, size_t size)
{
    return (struct call_event){.event = EVENT_MAP,
                               .metadata = address << MAP_CHANGE_BITS | change,
                               .allocation_size = size};
}

// Once memory is given back, another thread may get it and say so first. So what ends a mapping is
// dated before its call, and what begins one after it.
static void record_change(enum map_change change, uintptr_t address, size_t size, uint64_t when)
{
    struct call_event call = describe(change, address, size);
    call.timestamp = when;
    record_call(&call);
}

static void record_gain(enum map_change change, uintptr_t address, size_t size,
                        struct registers caller)
{
    struct call_event call = describe(change, address, size);
    call.caller = caller;
    call.weight = size;
    call.allocation_id = alloc_new_id();
    // During a pause it has no owner, but it still replaces or moves what was there.
    if (!record_call(&call))
        record_change(change, address, size, 0);
}

static void see_map(const struct mapping_call *call)
{
    size_t size = page_ceiling((size_t)call->arguments[1]);
    int protection = (int)call->arguments[2], flags = (int)call->arguments[3];
    if ((flags & MAP_TYPE) != MAP_PRIVATE || !(flags & MAP_ANONYMOUS)) {
        if (flags & MAP_FIXED)
            record_change(MAP_CHANGE_RELEASE, call->result, size, 0);
    } else if (protection & PROT_WRITE) {
        record_gain(MAP_CHANGE_TAKE, call->result, size, call->caller);
    } else {
        record_change(MAP_CHANGE_RESERVE, call->result, size, 0);
    }
}

void mappings_see_call(const struct mapping_call *call)
{
    const long *a = call->arguments;
    uintptr_t address = (uintptr_t)a[0];
    size_t size = page_ceiling((size_t)a[1]);
    if (call->number == SYS_mmap) {
        see_map(call);
    } else if (call->number == SYS_munmap) {
        record_change(MAP_CHANGE_RELEASE, address, size, call->began);
    } else if (call->number == SYS_mremap) {
        record_change(a[3] & MREMAP_DONTUNMAP ? MAP_CHANGE_COPY : MAP_CHANGE_LIFT, address, size,
                      call->began);
        record_gain(MAP_CHANGE_PLACE, call->result, page_ceiling((size_t)a[2]), call->caller);
    } else if (a[2] & PROT_WRITE) {
        record_gain(MAP_CHANGE_OPEN, address, size, call->caller);
    } else {
        record_change(MAP_CHANGE_CLOSE, address, size, 0);
    }
}

void mappings_see_break(uintptr_t from, uintptr_t to, uint64_t began, struct registers caller)
{
    if (to > from)
        record_gain(MAP_CHANGE_TAKE, from, to - from, caller);
    else if (to < from)
        record_change(MAP_CHANGE_RELEASE, to, from - to, began);
}

void mappings_see_pool(const void *address)
{
    static THREAD_LOCAL uintptr_t last_grain;
    uintptr_t grain = (uintptr_t)address >> POOL_GRAIN_BITS;
    if (grain != last_grain)
        record_change(MAP_CHANGE_POOL, (uintptr_t)address, 1, 0);
    last_grain = grain;
}

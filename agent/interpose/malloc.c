// The malloc family, in front of whichever allocator comes next. A call that is not sampled ends
// in a jump to that allocator. One that is jumps to a function that therefore has the same caller.
#include "events/alloc.h"
#include "interpose/wrapper.h"

#include <malloc.h>
#include <stdlib.h>

#define SLOW __attribute__((noinline))

// `size` is the number of bytes, in terms of the parameters.
#define WRAP_ALLOCATION(name, parameters, arguments, size)                          \
    static SLOW void *sample_##name parameters                                      \
    {                                                                               \
        bool is_sampled = alloc_is_sampled(size);                                   \
        void *address = NEXT(name) arguments;                                       \
        if (is_sampled)                                                             \
            alloc_record(ARCH_CALLER_REGISTERS(), address, size, 0);                \
        return address;                                                             \
    }                                                                               \
    EXPORT void *name parameters                                                    \
    {                                                                               \
        return alloc_passes(size) ? NEXT(name) arguments : sample_##name arguments; \
    }

// clang-format off
WRAP_ALLOCATION(malloc, (size_t size), (size), size)
WRAP_ALLOCATION(calloc, (size_t count, size_t size), (count, size), count * size)
WRAP_ALLOCATION(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP_ALLOCATION(memalign, (size_t alignment, size_t size), (alignment, size), size)
WRAP_ALLOCATION(valloc, (size_t size), (size), size)
WRAP_ALLOCATION(pvalloc, (size_t size), (size), size)
// clang-format on

EXPORT int posix_memalign(void **ret, size_t alignment, size_t size)
{
    bool is_sampled = !alloc_passes(size) && alloc_is_sampled(size);
    if (!is_sampled)
        return NEXT(posix_memalign)(ret, alignment, size);
    int error = NEXT(posix_memalign)(ret, alignment, size);
    alloc_record(ARCH_CALLER_REGISTERS(), error ? NULL : *ret, size, 0);
    return error;
}

static SLOW void sample_free(void *address)
{
    alloc_record_free(address);
    NEXT(free)(address);
}

EXPORT void free(void *address)
{
    if (live_set_may_hold(address))
        sample_free(address);
    else
        NEXT(free)(address);
}

// It counts as a free and an allocation of the whole new size.
static SLOW void *sample_realloc(void *old, size_t size, bool has_passed)
{
    bool is_sampled = !has_passed && alloc_is_sampled(size);
    uint64_t id = alloc_detach(old);
    void *address = NEXT(realloc)(old, size);
    if (address || size == 0)
        alloc_finish_free(id);
    else
        alloc_reattach(old, id);
    if (is_sampled)
        alloc_record(ARCH_CALLER_REGISTERS(), address, size, 0);
    return address;
}

EXPORT void *realloc(void *old, size_t size)
{
    bool has_passed = alloc_passes(size);
    return has_passed && !live_set_may_hold(old) ? NEXT(realloc)(old, size)
                                                 : sample_realloc(old, size, has_passed);
}

// The malloc family, in front of whichever allocator comes next.
#include "interpose/allocation.h"
#include "interpose/wrapper.h"

#include <malloc.h>
#include <stdlib.h>

#define WRAP(name, parameters, arguments, size)      \
    DEFINE_NEXT(void *, name, parameters, arguments) \
    WRAP_ALLOCATE(EXPORT, name, next_##name, parameters, arguments, size)

// clang-format off
WRAP(malloc, (size_t size), (size), size)
WRAP(calloc, (size_t count, size_t size), (count, size), count * size)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP(memalign, (size_t alignment, size_t size), (alignment, size), size)
WRAP(valloc, (size_t size), (size), size)
WRAP(pvalloc, (size_t size), (size), size)

DEFINE_NEXT(int, posix_memalign, (void **ret, size_t alignment, size_t size),
            (ret, alignment, size))
WRAP_POSIX_MEMALIGN(EXPORT, posix_memalign, next_posix_memalign)

DEFINE_NEXT(void *, realloc, (void *address, size_t size), (address, size))
WRAP_REALLOCATE(EXPORT, realloc, next_realloc, (void *address, size_t size), (address, size))

DEFINE_NEXT(void, free, (void *address), (address))
WRAP_FREE(EXPORT, free, next_free, (void *address), (address))
// clang-format on

// Defines wrappers for each shape of allocator function. A call that is not sampled ends in a jump
// to `real`. One that is jumps to a function that therefore has the same caller.
#ifndef INTERPOSE_ALLOCATION_H
#define INTERPOSE_ALLOCATION_H

#include "arch/arch.h"
#include "events/alloc.h"

#define OUT_OF_LINE static __attribute__((noinline))

// `size` is the number of bytes, in terms of the parameters.
#define WRAP_ALLOCATE(name, real, parameters, arguments, size)                \
    OUT_OF_LINE void *sample_##name parameters                                \
    {                                                                         \
        bool is_sampled = alloc_is_sampled(size);                             \
        void *address = real arguments;                                       \
        if (is_sampled)                                                       \
            alloc_record(ARCH_CALLER_REGISTERS(), address, size, 0);          \
        return address;                                                       \
    }                                                                         \
    static void *name parameters                                              \
    {                                                                         \
        return alloc_passes(size) ? real arguments : sample_##name arguments; \
    }

#define WRAP_POSIX_MEMALIGN(name, real)                                      \
    OUT_OF_LINE int sample_##name(void **ret, size_t alignment, size_t size) \
    {                                                                        \
        bool is_sampled = alloc_is_sampled(size);                            \
        int error = real(ret, alignment, size);                              \
        if (is_sampled && !error)                                            \
            alloc_record(ARCH_CALLER_REGISTERS(), *ret, size, 0);            \
        return error;                                                        \
    }                                                                        \
    static int name(void **ret, size_t alignment, size_t size)               \
    {                                                                        \
        return alloc_passes(size) ? real(ret, alignment, size)               \
                                  : sample_##name(ret, alignment, size);     \
    }

// Counts as a free and an allocation of the whole new size. The parameters include `address` and
// `size`.
#define WRAP_REALLOCATE(name, real, parameters, arguments)               \
    OUT_OF_LINE void *sample_##name parameters                           \
    {                                                                    \
        bool is_sampled = !alloc_passes(size) && alloc_is_sampled(size); \
        uint64_t id = alloc_detach(address);                             \
        void *moved = real arguments;                                    \
        if (moved || size == 0)                                          \
            alloc_finish_free(id);                                       \
        else                                                             \
            alloc_reattach(address, id);                                 \
        if (is_sampled)                                                  \
            alloc_record(ARCH_CALLER_REGISTERS(), moved, size, 0);       \
        return moved;                                                    \
    }                                                                    \
    static void *name parameters                                         \
    {                                                                    \
        bool passes = !live_set_may_hold(address) && alloc_passes(size); \
        return passes ? real arguments : sample_##name arguments;        \
    }

// The parameters include `address`.
#define WRAP_FREE(name, real, parameters, arguments) \
    OUT_OF_LINE void sample_##name parameters        \
    {                                                \
        alloc_record_free(address);                  \
        real arguments;                              \
    }                                                \
    static void name parameters                      \
    {                                                \
        if (live_set_may_hold(address))              \
            sample_##name arguments;                 \
        else                                         \
            real arguments;                          \
    }

#endif

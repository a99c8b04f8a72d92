#include "interpose/python_heap.h"

#include "arch/arch.h"
#include "events/alloc.h"
#include "interpreters/interpreters.h"
#include "os/next.h"

// PyMemAllocatorEx.
struct allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeros)(void *context, size_t count, size_t size);
    void *(*reallocate)(void *context, void *address, size_t size);
    void (*release)(void *context, void *address);
};

enum {
    // Domain 0 goes straight to malloc.
    FIRST_DOMAIN = 1,
    LAST_DOMAIN = 2,
    MAX_HOOKED = 16,
};

static struct {
    void (*get)(int domain, struct allocator *ret);
    void (*set)(int domain, struct allocator *allocator);
    int (*is_initialized)(void);
} python;

// Each is the context of a hook, and never changes, since that hook may still be in some chain.
static struct allocator hooked[MAX_HOOKED];
static size_t hooked_count;
static THREAD_LOCAL bool is_in_hook;

static __attribute__((noinline)) void *sample(struct registers caller, void *address, size_t size)
{
    if (alloc_is_sampled(size))
        alloc_record(caller, address, size, 0);
    return address;
}

// Large objects go on to malloc, whose wrapper has then counted them.
#define COUNTED(call, size)                                             \
    __extension__({                                                     \
        uint64_t seen = alloc_bytes_seen();                             \
        is_in_hook = true;                                              \
        void *block = (call);                                           \
        is_in_hook = false;                                             \
        bool passes = alloc_bytes_seen() != seen || alloc_passes(size); \
        passes ? block : sample(ARCH_CALLER_REGISTERS(), block, size);  \
    })

static void *hook_allocate(void *context, size_t size)
{
    const struct allocator *real = context;
    return COUNTED(real->allocate(real->context, size), size);
}

static void *hook_allocate_zeros(void *context, size_t count, size_t size)
{
    const struct allocator *real = context;
    return COUNTED(real->allocate_zeros(real->context, count, size), count * size);
}

// A block that malloc's wrapper watches is detached here too, so its free comes before its new
// life.
static void *reallocate_watched(const struct allocator *real, void *address, size_t size)
{
    uint64_t id = alloc_detach(address);
    void *moved = real->reallocate(real->context, address, size);
    if (moved)
        alloc_finish_free(id);
    else
        alloc_reattach(address, id);
    return moved;
}

static void *hook_reallocate(void *context, void *address, size_t size)
{
    const struct allocator *real = context;
    return COUNTED(live_set_may_hold(address) ? reallocate_watched(real, address, size)
                                              : real->reallocate(real->context, address, size),
                   size);
}

static __attribute__((noinline)) void release_watched(const struct allocator *real, void *address)
{
    alloc_record_free(address);
    real->release(real->context, address);
}

static void hook_release(void *context, void *address)
{
    const struct allocator *real = context;
    if (live_set_may_hold(address))
        release_watched(real, address);
    else
        real->release(real->context, address);
}

static struct allocator *keep(const struct allocator *real)
{
    for (size_t i = 0; i < hooked_count; i++)
        if (memcmp(&hooked[i], real, sizeof *real) == 0)
            return &hooked[i];
    return hooked_count < MAX_HOOKED ? memcpy(&hooked[hooked_count++], real, sizeof *real) : NULL;
}

// Returns whether any was not hooked before.
static bool hook_domains(void)
{
    bool has_hooked = false;
    for (int domain = FIRST_DOMAIN; domain <= LAST_DOMAIN && !python.is_initialized(); domain++) {
        struct allocator present, *real;
        python.get(domain, &present);
        if (present.allocate == hook_allocate || !(real = keep(&present)))
            continue;
        python.set(domain, &(struct allocator){real, hook_allocate, hook_allocate_zeros,
                                               hook_reallocate, hook_release});
        has_hooked = true;
    }
    return has_hooked;
}

void python_heap_hook(void)
{
    const struct interpreter *interpreter = host_interpreter;
    python.set = NULL;
    if (!interpreter)
        return;
    python.get = definition_in(interpreter->library, "PyMem_GetAllocator").address;
    python.is_initialized = definition_in(interpreter->library, "Py_IsInitialized").address;
    if (python.get && python.is_initialized)
        python.set = definition_in(interpreter->library, "PyMem_SetAllocator").address;
    if (python.set)
        hook_domains();
}

// PYTHONMALLOC, -X dev and a second start of the interpreter each replace the hooks. The first
// memory that the new allocator maps is the moment to put them back.
bool python_heap_claims_mapping(uintptr_t pc)
{
    return python.set && interpreters_own_code(pc) && (is_in_hook || hook_domains());
}

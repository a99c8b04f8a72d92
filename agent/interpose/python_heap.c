#include "interpose/python_heap.h"

#include "arch/arch.h"
#include "events/alloc.h"
#include "interpose/allocation.h"
#include "interpose/patch.h"
#include "interpreters/interpreters.h"
#include "lifecycle/variables.h"
#include "os/log.h"
#include "os/next.h"
#include "store/process.h"

// PyMemAllocatorEx.
struct allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeros)(void *context, size_t count, size_t size);
    void *(*reallocate)(void *context, void *address, size_t size);
    void (*release)(void *context, void *address);
};

// PyObjectArenaAllocator.
struct arena_allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *address, size_t size);
};

enum {
    RAW_DOMAIN = 0, // which goes straight to malloc
    FIRST_DOMAIN = 1,
    LAST_DOMAIN = 2,
    MAX_HOOKS = 16,
    MAX_LATE_PLACES = 8,
    // Stacks of frames come from the same source, in smaller pieces.
    SMALLEST_ARENA = 256 * 1024,
    // Arenas serve up to 512 bytes, of which a debugging allocator takes some for itself.
    LARGEST_SMALL = 480,
};

static struct {
    void (*get)(int domain, struct allocator *ret);
    void (*set)(int domain, struct allocator *allocator);
    void (*get_arenas)(struct arena_allocator *ret);
    void (*set_arenas)(struct arena_allocator *allocator);
    int (*is_initialized)(void);
} python;

// None is ever reused for another allocator, since it may still be in some chain.
static struct hook {
    struct allocator real;
    // Requests up to this size are known not to reach malloc, whose wrapper would count them.
    _Atomic size_t largest_own;
} hooks[MAX_HOOKS];
static size_t hook_count;
// For an attached agent.
static struct {
    struct hook *hook;
    struct allocator *places[MAX_LATE_PLACES];
    size_t count;
} late;
static void *(*real_allocate_arena)(void *context, size_t size);

static THREAD_LOCAL const struct hook *entered_hook;
static THREAD_LOCAL bool is_getting_arena;

static inline bool passes(const struct hook *hook, size_t size)
{
    return size - 1 < atomic_load_explicit(&hook->largest_own, memory_order_relaxed) &&
           alloc_passes(size);
}

static inline uint64_t enter(const struct hook *hook)
{
    entered_hook = hook;
    return alloc_bytes_seen();
}

// Returns whether the request is to be sampled.
static inline bool leave(uint64_t seen, size_t size)
{
    entered_hook = NULL;
    return alloc_bytes_seen() == seen && !alloc_passes(size) && alloc_is_sampled(size);
}

// Their hooks end in a jump to these two, which therefore have the interpreter for their caller.
OUT_OF_LINE void *watch_allocate(const struct hook *hook, size_t size)
{
    uint64_t seen = enter(hook);
    void *address = hook->real.allocate(hook->real.context, size);
    if (leave(seen, size))
        alloc_record(ARCH_CALLER_REGISTERS(), address, size, 0);
    return address;
}

OUT_OF_LINE void *watch_allocate_zeros(const struct hook *hook, size_t count, size_t size)
{
    uint64_t seen = enter(hook);
    void *address = hook->real.allocate_zeros(hook->real.context, count, size);
    if (leave(seen, count * size))
        alloc_record(ARCH_CALLER_REGISTERS(), address, count * size, 0);
    return address;
}

// A large block that shrinks stays with malloc, so the size says nothing here.
static void *hook_reallocate(void *context, void *address, size_t size)
{
    const struct hook *hook = context;
    uint64_t id = live_set_may_hold(address) ? alloc_detach(address) : 0, seen = enter(hook);
    void *moved = hook->real.reallocate(hook->real.context, address, size);
    bool is_sampled = leave(seen, size);
    if (id && moved)
        alloc_finish_free(id);
    else if (id)
        alloc_reattach(address, id);
    if (is_sampled)
        alloc_record(ARCH_CALLER_REGISTERS(), moved, size, 0);
    return moved;
}

OUT_OF_LINE void watch_release(const struct hook *hook, void *address)
{
    alloc_record_free(address);
    hook->real.release(hook->real.context, address);
}

static void *hook_allocate(void *context, size_t size)
{
    const struct hook *hook = context;
    return passes(hook, size) ? hook->real.allocate(hook->real.context, size)
                              : watch_allocate(hook, size);
}

static void *hook_allocate_zeros(void *context, size_t count, size_t size)
{
    const struct hook *hook = context;
    return passes(hook, count * size) ? hook->real.allocate_zeros(hook->real.context, count, size)
                                      : watch_allocate_zeros(hook, count, size);
}

static void hook_release(void *context, void *address)
{
    const struct hook *hook = context;
    if (live_set_may_hold(address))
        watch_release(hook, address);
    else
        hook->real.release(hook->real.context, address);
}

// An allocator that asks for an arena has shown that it keeps small objects to itself.
static void *hook_allocate_arena(void *context, size_t size)
{
    is_getting_arena = size >= SMALLEST_ARENA;
    for (size_t i = 0; is_getting_arena && entered_hook && i < hook_count; i++)
        if (hooks[i].real.allocate == entered_hook->real.allocate &&
            hooks[i].real.context == entered_hook->real.context)
            hooks[i].largest_own = LARGEST_SMALL;
    void *arena = real_allocate_arena(context, size);
    is_getting_arena = false;
    return arena;
}

// NULL if there is no room.
static struct hook *hook_for(const struct allocator *real)
{
    size_t index = 0;
    while (index < hook_count && memcmp(&hooks[index].real, real, sizeof *real) != 0)
        index++;
    if (index == MAX_HOOKS)
        return NULL;
    if (index == hook_count)
        hooks[hook_count++].real = *real;
    hooks[index].largest_own = 0;
    return &hooks[index];
}

// Only over the allocator that the interpreter came with. Another may call this hook already.
static void hook_arenas(void)
{
    struct arena_allocator present;
    python.get_arenas(&present);
    real_allocate_arena = real_allocate_arena ? real_allocate_arena : present.allocate;
    if (present.allocate != real_allocate_arena)
        return;
    present.allocate = hook_allocate_arena;
    python.set_arenas(&present);
}

// As under PYTHONMALLOC=malloc.
static bool is_raw(const struct allocator *allocator)
{
    struct allocator raw;
    python.get(RAW_DOMAIN, &raw);
    return allocator->allocate == raw.allocate && allocator->context == raw.context;
}

// Returns whether any was not hooked before. A debug build's allocators, which have a context, must
// stay on top until it is too late to call PyMem_SetupDebugHooks().
static bool hook_domains(bool is_in_use)
{
    bool has_hooked = false;
    for (int domain = FIRST_DOMAIN; domain <= LAST_DOMAIN && !python.is_initialized(); domain++) {
        struct allocator present;
        struct hook *hook;
        python.get(domain, &present);
        if (present.allocate == hook_allocate || (present.context && !is_in_use) ||
            is_raw(&present) || !(hook = hook_for(&present)))
            continue;
        hook_arenas();
        python.set(domain, &(struct allocator){hook, hook_allocate, hook_allocate_zeros,
                                               hook_reallocate, hook_release});
        has_hooked = true;
    }
    return has_hooked;
}

// While the interpreter runs, a thread may have read the context and not yet the function. So these
// leave the context alone, and each word can be changed by itself.
static void *late_allocate(void *unused, size_t size)
{
    (void)unused;
    return hook_allocate(late.hook, size);
}

static void *late_allocate_zeros(void *unused, size_t count, size_t size)
{
    (void)unused;
    return hook_allocate_zeros(late.hook, count, size);
}

static void *late_reallocate(void *unused, void *address, size_t size)
{
    (void)unused;
    return hook_reallocate(late.hook, address, size);
}

static void late_release(void *unused, void *address)
{
    (void)unused;
    hook_release(late.hook, address);
}

static void swap_functions(struct allocator *place, bool hooks_it)
{
    struct allocator ours = {NULL, late_allocate, late_allocate_zeros, late_reallocate,
                             late_release};
    struct allocator from = hooks_it ? late.hook->real : ours;
    struct allocator to = hooks_it ? ours : late.hook->real;
#define SWAP(field) __sync_bool_compare_and_swap(&place->field, from.field, to.field)
    SWAP(release);
    SWAP(reallocate);
    SWAP(allocate);
    SWAP(allocate_zeros);
}

// What follows the part that the loader protects holds the domains in use, and no template.
static void hook_in_place(const struct patch *library)
{
    uintptr_t start = 0, end = 0;
    for (const Elf64_Phdr *s = library->segments; s < library->segments + library->segment_count;
         s++) {
        if (s->p_type == PT_LOAD && s->p_flags & PF_W) {
            start = library->bias + s->p_vaddr;
            end = start + s->p_filesz;
        } else if (s->p_type == PT_GNU_RELRO && library->bias + s->p_vaddr + s->p_memsz > start) {
            start = library->bias + s->p_vaddr + s->p_memsz;
        }
    }
    const struct allocator *real = &late.hook->real;
    for (start &= ~(sizeof start - 1); start + sizeof *real <= end && late.count < MAX_LATE_PLACES;
         start += sizeof start) {
        struct allocator *place = (struct allocator *)start;
        if (place->allocate != real->allocate || memcmp(place, real, sizeof *real) != 0)
            continue;
        late.places[late.count++] = place;
        swap_functions(place, true);
    }
}

// PyMem_SetAllocator() is for before the start, and the watcher could not call it to undo this.
static void hook_late(const struct link_map *library)
{
    struct allocator present;
    struct patch segments;
    late.count = 0;
    python.get(LAST_DOMAIN, &present);
    if (is_raw(&present) || present.allocate == late_allocate)
        return;
    struct hook *hook = hook_for(&present);
    // An earlier hook may still be in a chain, and call this one.
    if (hook && (!late.hook || hook == late.hook) && patch_begin_loaded(&segments, library)) {
        late.hook = hook;
        hook_in_place(&segments);
    }
    if (!late.count)
        log_note(TOPIC_ALLOCATORS,
                 "cannot hook Python's allocator, so small objects count only as mapped");
}

void python_heap_unhook(void)
{
    while (late.count && interpreters_own_code((uintptr_t)late.places[0]))
        swap_functions(late.places[--late.count], false);
    late.count = 0;
}

void python_heap_hook(void)
{
    const struct interpreter *interpreter = host_interpreter;
    const char *prints_statistics =
        process.is_attached ? NULL : variable_value("PYTHONMALLOCSTATS");
    python.set = NULL;
    real_allocate_arena = NULL;
    if (!interpreter || !interpreters_own_code(interpreter->evaluator.start))
        return;
    if (prints_statistics && *prints_statistics) {
        log_note(TOPIC_ALLOCATORS, "with PYTHONMALLOCSTATS, small objects count only as mapped");
        return;
    }
    const struct link_map *library = interpreter->library;
    python.get = definition_in(library, "PyMem_GetAllocator").address;
    python.get_arenas = definition_in(library, "PyObject_GetArenaAllocator").address;
    python.set_arenas = definition_in(library, "PyObject_SetArenaAllocator").address;
    python.is_initialized = definition_in(library, "Py_IsInitialized").address;
    if (!python.get || !python.get_arenas || !python.set_arenas || !python.is_initialized)
        return;
    if (process.is_attached) {
        hook_late(library);
        return;
    }
    python.set = definition_in(library, "PyMem_SetAllocator").address;
    if (python.set)
        hook_domains(false);
}

// PYTHONMALLOC, -X dev and a second start of the interpreter each replace the hooks. The first
// memory that the new allocator maps is the moment to put them back.
bool python_heap_claims_mapping(uintptr_t pc)
{
    if (late.count)
        return entered_hook && interpreters_own_code(pc);
    return python.set && interpreters_own_code(pc) &&
           (entered_hook || hook_domains(true) || is_getting_arena);
}

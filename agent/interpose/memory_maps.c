#include "interpose/memory_maps.h"

#include "events/mappings.h"
#include "interpose/python_heap.h"
#include "interpose/rebind.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/syscall.h"

#include <unistd.h>

typedef long any_function(long, long, long, long, long, long);

// `real` is NULL for syscall().
static __attribute__((noinline)) long make_call(any_function *real, long number, const long *a,
                                                struct registers caller)
{
    bool is_watched = mappings_are_watched(caller.pc) && !python_heap_claims_mapping(caller.pc);
    uint64_t began = is_watched ? clock_now() : 0;
    long result = real ? real(a[0], a[1], a[2], a[3], a[4], a[5])
                       : NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    bool gives_address = number == SYS_mmap || number == SYS_mremap;
    if (is_watched && (gives_address ? result != -1 : (int)result == 0))
        mappings_see_call(&(struct mapping_call){number, a, (uintptr_t)result, began, caller});
    return result;
}

long memory_maps_system_call(long number, const long *arguments, struct registers caller)
{
    return make_call(NULL, number, arguments, caller);
}

// apply(libc's name, the kernel's)
#define EACH_CALL(apply)                                                              \
    apply(mmap, mmap) apply(mmap64, mmap) apply(munmap, munmap) apply(mremap, mremap) \
        apply(mprotect, mprotect) apply(pkey_mprotect, pkey_mprotect)

// Every function takes at most six words, which are passed on whether it has them or not.
#define DEFINE_WRAPPER(name, call)                                                                 \
    static void *real_##name;                                                                      \
    WITHOUT_THREAD_POINTER static long wrap_##name(long a, long b, long c, long d, long e, long f) \
    {                                                                                              \
        any_function *real = (any_function *)real_##name;                                          \
        const long arguments[] = {a, b, c, d, e, f};                                               \
        return arch_has_libc_thread_pointer()                                                      \
                   ? make_call(real, SYS_##call, arguments, ARCH_CALLER_REGISTERS())               \
                   : real(a, b, c, d, e, f);                                                       \
    }
EACH_CALL(DEFINE_WRAPPER)

static void *(*real_sbrk)(intptr_t);
static int (*real_brk)(void *);

static void *wrap_sbrk(intptr_t change)
{
    struct registers caller = ARCH_CALLER_REGISTERS();
    uint64_t began = mappings_are_watched(caller.pc) ? clock_now() : 0;
    char *from = real_sbrk(change);
    if (began && (intptr_t)from != -1)
        mappings_see_break((uintptr_t)from, (uintptr_t)(from + change), began, caller);
    return from;
}

static int wrap_brk(void *to)
{
    struct registers caller = ARCH_CALLER_REGISTERS();
    if (!mappings_are_watched(caller.pc))
        return real_brk(to);
    uint64_t began = clock_now();
    uintptr_t from = (uintptr_t)real_sbrk(0);
    int result = real_brk(to);
    mappings_see_break(from, (uintptr_t)real_sbrk(0), began, caller);
    return result;
}

#define LIST_WRAPPER(name, call) {#name, (void *)wrap_##name, (void **)&real_##name},

void memory_maps_redirect(void)
{
    static const struct rebinding rebindings[] = {EACH_CALL(LIST_WRAPPER) LIST_WRAPPER(sbrk, )
                                                      LIST_WRAPPER(brk, )};
    if (!rebind_first_definitions(rebindings, sizeof rebindings / sizeof *rebindings))
        log_warn(TOPIC_SETUP, "cannot rebind mmap and its kin, so mapped memory goes unseen");
}

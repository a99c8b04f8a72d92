// liburing's functions are rebound and not exported, or a host that looks for them would find them
// where there is no liburing, and one that asks the library's own handle would get past them.
#include "interpose/uring.h"

#include "interpose/rebind.h"
#include "interpose/wrapper.h"
#include "os/peek.h"
#include "os/signals.h"
#include "os/uring.h"
#include "signals/ring_waits.h"

#include <unistd.h>

typedef long any_function(long, long, long, long, long, long);

// Copies of what the host passed, with the tick added.
struct masks {
    sigset_t mask;
    struct uring_extended extended;
};

// What cannot be read is passed on as it is, for the kernel to refuse.
static long with_tick(long mask, struct masks *room)
{
    if (!mask || !peek_lasting((uintptr_t)mask, room->mask.__val, sizeof(uint64_t)))
        return mask;
    room->mask.__val[0] |= signal_bit(TICK_SIGNAL);
    return (long)&room->mask;
}

static long enter_argument_with_tick(const long *a, struct masks *room)
{
    long argument = a[URING_ARGUMENT];
    if (!(a[URING_FLAGS] & URING_ENTER_EXTENDED))
        return with_tick(argument, room);
    if (a[URING_FLAGS] & URING_ENTER_REGISTERED || !argument ||
        !peek_lasting((uintptr_t)argument, &room->extended, sizeof room->extended))
        return argument;
    room->extended.mask = (uint64_t)with_tick((long)room->extended.mask, room);
    return (long)&room->extended;
}

long uring_system_call(long number, const long *a, struct registers caller)
{
    struct ring_wait wait = {.function = (uintptr_t)NEXT(syscall), .caller = caller};
    struct masks room;
    bool enters = number == SYS_io_uring_enter;
    bool is_held = (!enters || uring_enter_waits(a)) && ring_wait_begin(&wait);
    long argument = is_held && enters ? enter_argument_with_tick(a, &room) : a[URING_ARGUMENT];
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], argument, a[5]);
    ring_wait_end(&wait);
    return result;
}

enum {
    NONE = -1,
    ALWAYS = -2,
    ONE = -3,
    AS_KERNEL = -4,
};

// apply(name, which argument counts the completions to wait for, which is the mask)
// clang-format off
#define EACH_WAIT(apply)                              \
    apply(__io_uring_get_cqe, 3, 4)                   \
    apply(io_uring_wait_cqes, 2, 4)                   \
    apply(io_uring_wait_cqes_min_timeout, 2, 5)       \
    apply(io_uring_wait_cqe_timeout, ONE, NONE)       \
    apply(io_uring_submit_and_wait, 1, NONE)          \
    apply(io_uring_submit_and_wait_timeout, 2, 4)     \
    apply(io_uring_submit_and_wait_min_timeout, 2, 5) \
    apply(io_uring_submit_and_wait_reg, 2, NONE)      \
    apply(io_uring_enter, AS_KERNEL, AS_KERNEL)       \
    apply(io_uring_enter2, AS_KERNEL, AS_KERNEL)      \
    apply(io_uring_register, ALWAYS, NONE)            \
    apply(io_uring_register_sync_cancel, ALWAYS, NONE) \
    apply(io_uring_unregister_buffers, ALWAYS, NONE)  \
    apply(io_uring_unregister_files, ALWAYS, NONE)
// clang-format on

// The start of struct io_uring. liburing's inline functions make that part of its ABI.
struct ring {
    uintptr_t submission_queue[13];
    const atomic_uint *completion_head, *completion_tail;
};

// Under load the completions are often there already, and then the call costs nothing extra.
static bool may_wait(const long *a, int count_index)
{
    if (count_index == ALWAYS || count_index == AS_KERNEL)
        return count_index == ALWAYS || uring_enter_waits(a);
    const struct ring *ring = (const struct ring *)a[0];
    unsigned wanted = count_index == ONE ? 1 : (unsigned)a[count_index];
    return wanted && *ring->completion_tail - *ring->completion_head < wanted;
}

static long call_library(any_function *real, const long *given, int count_index, int mask_index,
                         struct registers caller)
{
    struct ring_wait wait = {.function = (uintptr_t)real, .caller = caller};
    struct masks room;
    long a[] = {given[0], given[1], given[2], given[3], given[4], given[5]};
    bool is_held = ring_wait_begin(&wait);
    if (is_held && count_index == AS_KERNEL)
        a[URING_ARGUMENT] = enter_argument_with_tick(a, &room);
    else if (is_held && mask_index != NONE)
        a[mask_index] = with_tick(a[mask_index], &room);
    long result = real(a[0], a[1], a[2], a[3], a[4], a[5]);
    ring_wait_end(&wait);
    return result;
}

// Every function takes at most six words, which are passed on whether it has them or not.
#define DEFINE_WRAPPER(name, count_index, mask_index)                       \
    static void *real_##name;                                               \
    static long wrap_##name(long a, long b, long c, long d, long e, long f) \
    {                                                                       \
        any_function *real = (any_function *)real_##name;                   \
        long arguments[] = {a, b, c, d, e, f};                              \
        return may_wait(arguments, count_index)                             \
                   ? call_library(real, arguments, count_index, mask_index, \
                                  ARCH_CALLER_REGISTERS())                  \
                   : real(a, b, c, d, e, f);                                \
    }
#define LIST_WRAPPER(name, count_index, mask_index) {#name, (void *)wrap_##name, &real_##name},

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EACH_WAIT(DEFINE_WRAPPER)

static const struct rebinding rebindings[] = {EACH_WAIT(LIST_WRAPPER)};

enum {
    WAIT_COUNT = sizeof rebindings / sizeof *rebindings
};

// The wrappers serve one copy at a time. Versions before 2.1 call through syscall().
static const struct link_map *unbound_library(void)
{
    const struct link_map *found = NULL;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (!definition_in(map, "io_uring_mlock_size").address)
            continue;
        if (definition_in(map, rebindings[0].name).address == rebindings[0].wrapper)
            return NULL;
        found = found ? found : map;
    }
    return found;
}

void uring_redirect(void)
{
    const struct link_map *library = unbound_library();
    for (size_t i = 0; library && i < WAIT_COUNT; i++) {
        struct definition found = definition_in(library, rebindings[i].name);
        *rebindings[i].real = NULL;
        // What stays unbound is left to the handler, which warns.
        if (found.address)
            rebind_library(&found, &rebindings[i]);
    }
    if (library)
        rebind_users(rebindings, WAIT_COUNT);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

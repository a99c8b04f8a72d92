#include "interpose/operators.h"

#include "events/alloc.h"
#include "interpose/rebind.h"
#include "os/log.h"
#include "os/next.h"

// Every form takes its size or address first, and at most two words more.
typedef void *new_fn(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_fn(void *address, uintptr_t second, uintptr_t third);

#define EACH_FORM_OF_NEW(apply, name)                                    \
    apply(name) apply(name##RKSt9nothrow_t) apply(name##St11align_val_t) \
        apply(name##St11align_val_tRKSt9nothrow_t)
#define EACH_FORM_OF_DELETE(apply, name) \
    EACH_FORM_OF_NEW(apply, name) apply(name##m) apply(name##mSt11align_val_t)
#define EACH_NEW(apply) EACH_FORM_OF_NEW(apply, _Znwm) EACH_FORM_OF_NEW(apply, _Znam)
#define EACH_DELETE(apply) EACH_FORM_OF_DELETE(apply, _ZdlPv) EACH_FORM_OF_DELETE(apply, _ZdaPv)

static __attribute__((noinline)) void *sample_new(size_t size, uintptr_t second, uintptr_t third,
                                                  new_fn *real)
{
    bool is_sampled = alloc_is_sampled(size);
    void *address = real(size, second, third);
    if (is_sampled)
        alloc_record(ARCH_CALLER_REGISTERS(), address, size, 0);
    return address;
}

#define DEFINE_NEW(name)                                                    \
    static void *real##name;                                                \
    static void *wrap##name(size_t size, uintptr_t second, uintptr_t third) \
    {                                                                       \
        new_fn *real = (new_fn *)real##name;                                \
        return alloc_passes(size) ? real(size, second, third)               \
                                  : sample_new(size, second, third, real);  \
    }
#define DEFINE_DELETE(name)                                                  \
    static void *real##name;                                                 \
    static void wrap##name(void *address, uintptr_t second, uintptr_t third) \
    {                                                                        \
        if (live_set_may_hold(address))                                      \
            alloc_record_free(address);                                      \
        ((delete_fn *)real##name)(address, second, third);                   \
    }
#define LIST(name) {#name, (void *)wrap##name, &real##name},

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)

void operators_redirect(void)
{
    static const struct rebinding operators[] = {EACH_NEW(LIST) EACH_DELETE(LIST)};
    const struct link_map *allocator = next_definition("malloc").owner;
    const struct link_map *first = first_definition("malloc").owner;
    if (first->l_ld != _DYNAMIC) {
        log_warn(TOPIC_SETUP,
                 "%s defines malloc ahead of the agent, so its allocations are not seen%s",
                 first->l_name[0] ? first->l_name : "the program",
                 first->l_name[0] ? "; put libsampler.so first in LD_PRELOAD" : "");
        return;
    }
    if (first_definition("_Znwm").owner == allocator &&
        !rebind_all(allocator, operators, sizeof operators / sizeof *operators))
        log_warn(TOPIC_SETUP, "cannot see the C++ allocations of %s", allocator->l_name);
}

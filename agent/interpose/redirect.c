#include "interpose/redirect.h"

#include "interpose/allocators.h"
#include "interpose/contexts.h"
#include "interpose/jvm.h"
#include "interpose/locks.h"
#include "interpose/memory_maps.h"
#include "interpose/other_allocators.h"
#include "interpose/python_fork.h"
#include "interpose/python_heap.h"
#include "interpose/uring.h"
#include "interpreters/interpreters.h"
#include "store/process.h"

static unsigned long long loads_seen;

static void redirect_news(unsigned long long loads)
{
    bool are_all_new = !loads_seen;
    unsigned long long news = loads - loads_seen;
    if (!news)
        return;
    loads_seen = loads;
    uring_redirect();
    const struct link_map *library = _r_debug.r_map;
    while (library->l_next)
        library = library->l_next;
    while (--news && library->l_prev)
        library = library->l_prev;
    if (process_records(EVENT_ALLOC))
        other_allocators_redirect(library);
    if (!process.is_attached)
        jvm_redirect(library);
    if (!interpreters_discover(library) && !(are_all_new && host_interpreter))
        return;
    python_fork_redirect();
    if (process_records(EVENT_ALLOC))
        python_heap_hook();
}

// The lock of dl_iterate_phdr() keeps the list of libraries still. An attached agent has another,
// and must not keep this one: see rebind.c.
static int count_loads(struct dl_phdr_info *first, size_t size, void *ret)
{
    (void)size;
    *(unsigned long long *)ret = first->dlpi_adds;
    if (!process.is_attached)
        redirect_news(first->dlpi_adds);
    return 1;
}

void redirect_new_libraries(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (process.is_attached)
        redirect_news(loads);
}

void redirect_all(void)
{
    loads_seen = 0;
    redirect_new_libraries();
    if (process_records(EVENT_ALLOC)) {
        allocators_redirect();
        memory_maps_redirect();
    }
    if (process_records(EVENT_LOCK))
        locks_redirect();
    if (process_records(EVENT_ALLOC) || process_records(EVENT_LOCK) || process.is_attached)
        contexts_redirect();
}
